import { agentToken, findHome } from '../../gateway/index.js';
import { print } from '../../platform/index.js';
import type { Run } from '../command.js';

export const run: Run = async () => {
  print(await agentToken(findHome()));
  return undefined;
};
