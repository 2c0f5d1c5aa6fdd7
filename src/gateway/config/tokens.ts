import { join } from 'node:path';
import { randomSecret, readOrCreate } from '../../platform/index.js';
import { AppContractError } from '../../sdk/index.js';

/** Read once and taken out of the environment, so that no program that an app starts inherits it. */
function takeVariable(name: string): string | undefined {
  const value = process.env[name]?.trim();
  delete process.env[name];
  return value || undefined;
}

export const tokensFromEnvironment = {
  agent: takeVariable('GATEHOUSE_TOKEN'),
  approver: takeVariable('GATEHOUSE_APPROVER_TOKEN'),
  secretKey: takeVariable('GATEHOUSE_SECRET_KEY'),
};

/** The bearer token that opens MCP over HTTP. It is made on first use. */
export async function agentToken(home: string): Promise<string> {
  if (tokensFromEnvironment.agent) return tokensFromEnvironment.agent;
  const file = join(home, 'agent-token');
  const token = (await readOrCreate(file, `gh_${randomSecret()}\n`)).trim();
  if (token) return token;
  throw new AppContractError(
    'INVALID_CONFIGURATION',
    `${file} is empty. Delete it, and a new token is made.`,
  );
}
