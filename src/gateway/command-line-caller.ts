import { type Caller, createCaller } from '../host/index.js';

/** All commands that are run in one folder are one caller, and that folder is its project. */
export const commandLineCaller = (project = process.cwd()): Caller =>
  createCaller({ kind: 'cli', identity: project, name: 'gatehouse call', project, dedicated: true });
