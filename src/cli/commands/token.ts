import { agentToken, findHome } from '../../gateway/index.js';
import type { Run } from '../command.js';
import { print } from '../stdout.js';

export const run: Run = async () => {
  print(await agentToken(findHome()));
};
