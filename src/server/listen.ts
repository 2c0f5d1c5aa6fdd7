import { once } from 'node:events';
import type { Server } from 'node:http';
import { type AddressInfo, isIPv6 } from 'node:net';
import { AppContractError, codeOf, messageOf } from '../sdk/index.js';

const ADVICE: Record<string, string> = {
  EADDRINUSE: 'the port is in use. Stop what is using it, or choose another with --port.',
  EACCES: 'this user may not use that port. Choose one above 1023 with --port.',
  EADDRNOTAVAIL: 'that is not an address of this machine. Choose another with --host.',
};

/** Returns the URL at which this machine reaches the server. */
export async function listen(server: Server, host: string, port: number): Promise<string> {
  try {
    await once(server.listen(port, host), 'listening');
  } catch (cause) {
    const problem = ADVICE[codeOf(cause) ?? ''] ?? messageOf(cause);
    throw new AppContractError('CANNOT_LISTEN', `Cannot listen on ${host}:${port}: ${problem}`, { cause });
  }
  const reachable = host === '0.0.0.0' || host === '::' ? '127.0.0.1' : host;
  return `http://${isIPv6(reachable) ? `[${reachable}]` : reachable}:${(server.address() as AddressInfo).port}`;
}
