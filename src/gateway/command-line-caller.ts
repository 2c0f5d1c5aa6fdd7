import { type Caller, createCaller } from '../host/index.js';
import { projectAt } from '../platform/index.js';

/** All commands that are run in one folder are one caller, and that folder is its project. */
export const commandLineCaller = (folder = process.cwd()): Caller =>
  createCaller({
    kind: 'cli',
    identity: folder,
    name: 'gatehouse call',
    project: projectAt(folder),
    dedicated: true,
  });
