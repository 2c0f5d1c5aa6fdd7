import type { Snippet } from '../server/index.js';
import type { Settings } from './config/index.js';
import { launchOf, shellWord } from './installation.js';

const asJson = (value: object): string => JSON.stringify(value, null, 2);

function overStdio(settings: Settings, name: string, appId?: string): Snippet[] {
  const launch = launchOf(settings, appId ? ['stdio', appId] : ['stdio']);
  const variables = Object.entries(launch.env ?? {}).flatMap(([key, value]) => ['--env', `${key}=${value}`]);
  const words = (...command: string[]): string =>
    [...command, name, ...variables, '--', launch.command, ...launch.args].map(shellWord).join(' ');
  return [
    { client: 'Claude Code', text: words('claude', 'mcp', 'add') },
    { client: 'Claude Desktop, Cursor', text: asJson({ mcpServers: { [name]: launch } }) },
    { client: 'VS Code', text: asJson({ servers: { [name]: { type: 'stdio', ...launch } } }) },
    { client: 'Codex', text: words('codex', 'mcp', 'add') },
  ];
}

/** With an issuer, the client signs in by itself. Otherwise it takes an agent token from the environment. */
function overHttp(
  { config }: Settings,
  publicUrl: string | undefined,
  name: string,
  appId?: string,
): Snippet[] {
  const url = `${publicUrl ?? `http://127.0.0.1:${config.http.port}`}${appId ? `/apps/${appId}` : ''}/mcp`;
  const ifToken = (text: string): string => (config.oidc ? '' : text);
  const entry = { url, ...(!config.oidc && { headers: { Authorization: 'Bearer ${env:GATEHOUSE_TOKEN}' } }) };
  return [
    {
      client: 'Claude Code',
      text: `claude mcp add --transport http ${name} ${shellWord(url)}${ifToken(' --header "Authorization: Bearer $GATEHOUSE_TOKEN"')}`,
    },
    { client: 'Cursor', text: asJson({ mcpServers: { [name]: entry } }) },
    { client: 'VS Code', text: asJson({ servers: { [name]: { type: 'http', ...entry } } }) },
    {
      client: 'Codex',
      text: `codex mcp add ${name} --url ${shellWord(url)}${ifToken(' --bearer-token-env-var GATEHOUSE_TOKEN')}`,
    },
  ];
}

/** What to paste into a client. Only the machine's owner can start a gateway of their own. */
export function snippetsOf(settings: Settings, publicUrl: string | undefined, appId?: string): Snippet[] {
  const name = appId ?? 'gatehouse';
  const isRemote = publicUrl !== undefined || settings.account !== undefined;
  return isRemote ? overHttp(settings, publicUrl, name, appId) : overStdio(settings, name, appId);
}
