import { entryFile } from '../gateway/index.js';
import { isHttpUrl } from '../sdk/index.js';
import { type ClientEntry, objectOf, textsOf } from './entries.js';

const OUR_NAME = /^gatehouse(?:-|$)/i;
const OUR_PROGRAM =
  /(?:^|[\\/\s])gatehouse(?:-mcp)?(?:@[^\s\\/]+|\.cmd|\.exe|[\\/]dist[\\/]cli\.js)?"?\s+(?:\S+\s+)*stdio\b/i;
const OUR_ROUTE = /^(?:\/apps\/[^/]+)?\/mcp\/?$/;
const OUR_TOKEN = /\bgh_[\w-]{43}(?![\w-])/;
const LOOPBACK = ['127.0.0.1', 'localhost', '[::1]'];

/** Whether an address is that of this machine's `gatehouse serve`, and not of another Gatehouse. */
export function isServedHere(address: string, { host, port }: { host?: string; port?: number }): boolean {
  if (!URL.canParse(address)) return false;
  const url = new URL(address);
  return [...LOOPBACK, host].includes(url.hostname) && url.port === `${port}`;
}

/** Whether an entry leads to a Gatehouse, this installation or another. `port` is the one that we serve on. */
export function isGatehouseEntry(
  { name, written }: Pick<ClientEntry, 'name' | 'written'>,
  port?: number,
): boolean {
  const words = textsOf([written.command ?? null, written.url ?? null, ...textsOf(written.args)]);
  const marked = OUR_NAME.test(name) || OUR_TOKEN.test(JSON.stringify(written));
  const isOurAddress = (word: string): boolean => {
    if (!isHttpUrl(word)) return false;
    return OUR_ROUTE.test(new URL(word).pathname) && (marked || isServedHere(word, { port }));
  };
  const { GATEHOUSE_HOME, GATEHOUSE_CONFIG } = objectOf(written.env);
  const startsUs = words.includes('stdio') && Boolean(marked || GATEHOUSE_HOME || GATEHOUSE_CONFIG);
  return (
    startsUs || words.includes(entryFile()) || OUR_PROGRAM.test(words.join(' ')) || words.some(isOurAddress)
  );
}
