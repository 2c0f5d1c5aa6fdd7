import { defineConfig } from 'vite';
import { treeshake } from './scripts/bundling.mjs';

export default defineConfig({
  root: 'src/console',
  base: './',
  logLevel: 'warn',
  build: {
    outDir: '../../dist/console',
    emptyOutDir: true,
    modulePreload: false,
    rolldownOptions: { treeshake },
  },
});
