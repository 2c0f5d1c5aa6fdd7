import { findHome } from '../../config/home.js';
import type { Run } from '../command.js';
import { print } from '../output.js';
import { agentToken } from '../tokens.js';

export const run: Run = async () => {
  print(await agentToken(findHome()));
  return undefined;
};
