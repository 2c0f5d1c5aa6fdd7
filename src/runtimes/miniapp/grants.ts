import type { AppConfiguration, JsonObject } from '../../sdk/index.js';
import type { Manifest } from './manifest.js';

export const TOOL_GRANT = 'tool:call';
export const connectorGrant = (provider: string): string => `connector:${provider}`;
export const agentGrant = (access: Manifest['agentAccess'][number]): string => `agent:${access}`;

/** Read for each request, so that a switch works at once in every process. */
export type IsGranted = (grant: string) => Promise<boolean>;

const AGENT_MEANINGS = {
  'session.run': 'Let it give work to your agent. That agent has a shell, which no approval here covers.',
  'session.read': "Let it read your agent's conversations with other Mini Apps.",
};

/** What a manifest declares becomes switches in the app's configuration. An agent has a shell, so those start off. */
export function grantsOf(manifest: Manifest): AppConfiguration | undefined {
  const properties: JsonObject = {};
  const defaults: JsonObject = {};
  function addSwitch(key: string, description: string, isOn: boolean): void {
    properties[key] = { type: 'boolean', description };
    defaults[key] = isOn;
  }
  if (manifest.toolAccess.length > 0)
    addSwitch(TOOL_GRANT, 'Let it call your other apps, under your rules.', true);
  for (const name of manifest.hostConnectorAccess.providers)
    addSwitch(connectorGrant(name), `Let it call ${name}, under your rules.`, true);
  for (const access of manifest.agentAccess) addSwitch(agentGrant(access), AGENT_MEANINGS[access], false);
  if (Object.keys(defaults).length === 0) return undefined;
  return { version: 1, schema: { type: 'object', properties }, defaults };
}
