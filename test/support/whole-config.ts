import { check } from '../../src/gateway/config/check.js';
import { JsoncDocument } from '../../src/gateway/config/jsonc.js';
import { oidcOf } from '../../src/gateway/config/oidc.js';
import { filesConfigOf, storeUrlOf } from '../../src/gateway/config/placement.js';
import { publicUrlOf } from '../../src/gateway/config/public-url.js';
import { configSchema } from '../../src/gateway/config/schema.js';
import { resolveServer, serverNames } from '../../src/gateway/config/servers.js';
import { Variables } from '../../src/gateway/config/variables.js';
import { webhookOf } from '../../src/gateway/config/webhook.js';
import { Secrets } from '../../src/platform/secrets.js';

export const SERVERS = {
  local: {
    command: 'node "my server.js"',
    args: ['--key', '${UNSET:-k}', 7],
    env: { A: '${PATH}' },
    cwd: '~',
  },
  remote: { url: 'http://127.0.0.1:9/mcp?k=v', headers: { A: 'Bearer b' }, oauth: { clientSecret: 's' } },
};

export const WHOLE_CONFIG = {
  apps: ['hello', { use: './app.ts', values: { list: [1] } }],
  mcpServers: SERVERS,
  rules: { 'local/read_*': 'allow', '*': 'ask' },
  store: 'postgres://user:password@127.0.0.1/db',
  publicUrl: 'https://gatehouse.example.com',
  files: { url: 'https://s3.example.com/bucket', accessKeyId: 'id', secretAccessKey: 'secret' },
  oidc: { issuer: 'https://id.example.com', clientId: 'console', approvers: { groups: 'staff' } },
  webhook: { url: 'https://hooks.example.com/in', secret: `whsec_${'A'.repeat(32)}` },
  telemetry: { logs: 'json', metricsToken: 'token' },
  rateLimit: { perMinute: 60, accounts: { ada: 5 } },
};

/** Reads every part of a config as a gateway does, but starts nothing and connects to nothing. */
export function readConfig(text) {
  const document = new JsoncDocument('/nowhere/mcp.config.json', text);
  const secrets = new Secrets();
  const config = check(document, configSchema);
  const variables = new Variables(document, secrets);
  const settings = { config, document, secrets, variables, baseDir: '/nowhere' };
  return {
    config,
    written: document.value,
    servers: serverNames(settings).map((name) => resolveServer(settings, name)),
    parts: [storeUrlOf, filesConfigOf, webhookOf].map((read) => read(settings)),
    oidc: oidcOf(settings, publicUrlOf(settings)),
  };
}
