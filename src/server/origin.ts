import type { IncomingHttpHeaders } from 'node:http';
import { isIP } from 'node:net';
import { Refusal } from './responses.js';

export function isLoopback(hostname: string): boolean {
  return /^(?:localhost|127(?:\.\d{1,3}){3}|::1|\[::1\])$/i.test(hostname);
}

/**
 * Keeps web pages out. A page can reach us under a name of its own (DNS rebinding), which shows in `Host`,
 * or from its own origin, which shows in `Origin`.
 */
export function originGuard(
  boundTo: string,
  allowedHosts: readonly string[],
): (headers: IncomingHttpHeaders) => void {
  const names = new Set([boundTo, ...allowedHosts].map((name) => name.toLowerCase()));
  const isOurs = (hostname: string): boolean =>
    isLoopback(hostname) ||
    names.has(hostname) ||
    (!isLoopback(boundTo) && isIP(hostname.replace(/^\[|\]$/g, '')) > 0);
  return ({ host: given = '', origin }) => {
    const host = given.toLowerCase();
    if (!isOurs(host.replace(/:\d+$/, ''))) {
      throw new Refusal(
        403,
        'The Host header does not name this server. To serve under that name, add it to http.allowedHosts.',
      );
    }
    if (origin !== undefined && origin !== `http://${host}` && origin !== `https://${host}`) {
      throw new Refusal(403, 'Requests from a page of another Origin are refused.');
    }
  };
}
