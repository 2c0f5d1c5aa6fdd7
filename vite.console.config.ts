import { defineConfig } from 'vite';

export default defineConfig({
  root: 'src/console',
  base: './',
  logLevel: 'warn',
  build: { outDir: '../../dist/console', emptyOutDir: true, modulePreload: false },
});
