import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { onTestFinished } from 'vitest';

/** A prefix of its own in SeaweedFS's bucket, reached through a relay that can go `away`. */
export async function bucketIn({ port, url, keys, admin }) {
  const prefix = `team/${randomUUID()}`;
  const sockets = [];
  const cutAll = () => {
    for (const socket of sockets.splice(0)) socket.destroy();
  };
  let isAway = false;
  const relay = createServer((client) => {
    if (isAway) return client.destroy();
    const server = connect(port, '127.0.0.1');
    sockets.push(...[client, server].map((socket) => socket.on('error', () => {})));
    client.pipe(server).pipe(client);
  }).listen(0, '127.0.0.1');
  await once(relay, 'listening');
  onTestFinished(() => {
    cutAll();
    relay.close();
  });
  return {
    files: { url: `http://127.0.0.1:${relay.address().port}/files/${prefix}`, ...keys },
    away(value = true) {
      isAway = value;
      cutAll();
    },
    /** The keys that end so, as the server lists them. */
    async keys(ending) {
      const listing = await (await admin.fetch(`${url}?list-type=2&prefix=${prefix}/`)).text();
      return [...listing.matchAll(/<Key>([^<]+)/g)]
        .map(([, key]) => key)
        .filter((key) => key.endsWith(ending));
    },
    overwrite: (key, body) => admin.fetch(`${url}/${key}`, { method: 'PUT', body }),
  };
}
