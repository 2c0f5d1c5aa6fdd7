import type { InitializeHook, ResolveHook } from 'node:module';
import type { MessagePort } from 'node:worker_threads';

// Node never forgets an ES module. This runs on its loader's thread, and gives an author's files new URLs at each load.

export interface ReloadHookData {
  /** One shared number, which the gateway raises before a load. */
  edition: Int32Array;
  /** Is told the URL of each such file. */
  port: MessagePort;
  ownFolder: string;
}

let data: ReloadHookData;

export const initialize: InitializeHook<ReloadHookData> = (given) => {
  data = given;
};

export const resolve: ResolveHook = async (specifier, context, next) => {
  const resolved = await next(specifier, context);
  const { url } = resolved;
  if (!url.startsWith('file:') || url.startsWith(data.ownFolder) || url.includes('/node_modules/'))
    return resolved;
  data.port.postMessage(url);
  const fresh = new URL(url);
  // What running code imports late belongs to the load that it came from.
  const inherited = context.parentURL && new URL(context.parentURL).searchParams.get('edition');
  fresh.searchParams.set('edition', inherited || String(Atomics.load(data.edition, 0)));
  return { ...resolved, url: fresh.href };
};
