import { parseHttpUrl } from '../../sdk/index.js';
import type { Webhook } from '../../services/webhook/index.js';
import type { Settings } from './load.js';

const SHORTEST_KEY_BYTES = 24; // as Standard Webhooks asks
const SECRET_PATH_LENGTH = 20; // Slack's path is its secret, but "/webhook" is just a word
const SECRET = /^whsec_([A-Za-z0-9+/]+={0,2})$/;

/** The webhook, if the config names one. No error quotes either value. */
export function webhookOf({ config, variables, secrets, document }: Settings): Webhook | undefined {
  if (config.webhook === undefined) return undefined;
  const { url, secret } = variables.fill(config.webhook, ['webhook']);
  const address = parseHttpUrl(url);
  if (!address || address.username || address.password) {
    throw document.errorAt(
      ['webhook', 'url'],
      'expected an address such as "https://hooks.example.com/path", without a user name or password.',
    );
  }
  const [, encoded = ''] = SECRET.exec(secret) ?? [];
  const key = Buffer.from(encoded, 'base64');
  if (key.length < SHORTEST_KEY_BYTES) {
    throw document.errorAt(
      ['webhook', 'secret'],
      `expected "whsec_" and at least ${SHORTEST_KEY_BYTES} random bytes in base64. Make one with: echo "whsec_$(openssl rand -base64 32)"`,
    );
  }
  for (const value of [url, address.href, secret, encoded]) secrets.addCredential(value);
  const path = address.pathname + address.search;
  if (path.length >= SECRET_PATH_LENGTH) secrets.add(path);
  return { url: address.href, key };
}
