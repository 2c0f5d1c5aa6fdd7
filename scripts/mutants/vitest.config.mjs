import { defineConfig } from 'vitest/config';
import unit from '../../vitest.unit.config.ts';
import { MUTANTS } from './guards.mjs';

const mutant = MUTANTS[process.env.MUTANT];

/** Changes the file as it is loaded, so nothing is copied or built. */
const mutate = {
  name: 'mutate',
  enforce: 'pre',
  transform: (code, id) => {
    const change = [mutant, mutant?.also].find((one) => one && id.endsWith(`/${one.file}`));
    return change && Object.entries(change.edits).reduce((text, edit) => text.replace(...edit), code);
  },
};

export default defineConfig({
  ...unit,
  plugins: [mutate],
  test: { ...unit.test, include: Object.values(MUTANTS).map(({ killedBy }) => killedBy.file) },
});
