import { createHmac } from 'node:crypto';
import { patientFetch } from '../../platform/index.js';
import { codeOf } from '../../sdk/index.js';
import type { Announcement, Webhook } from './announcement.js';

const TIMEOUT_MS = 10_000;

export interface Failure {
  /** It quotes neither the address nor the receiver, either of which may hold a secret. */
  reason: string;
  retryAfterMs?: number;
}

/** One attempt, signed as Standard Webhooks describes. */
export async function deliver(
  { url, key }: Webhook,
  { id, body }: Announcement,
): Promise<Failure | undefined> {
  const timestamp = String(Math.floor(Date.now() / 1000));
  const signature = createHmac('sha256', key).update(`${id}.${timestamp}.${body}`).digest('base64');
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  try {
    const response = await patientFetch(url, {
      method: 'POST',
      headers: {
        'content-type': 'application/json',
        'webhook-id': id,
        'webhook-timestamp': timestamp,
        'webhook-signature': `v1,${signature}`,
      },
      body,
      redirect: 'manual',
      signal,
    });
    await response.body?.cancel().catch(() => undefined); // only the status counts
    const { ok, status, headers } = response;
    if (ok) return undefined;
    return {
      reason: `it answered ${status}${status < 400 ? ', and redirects are not followed' : ''}`,
      retryAfterMs: Number(headers.get('retry-after')) * 1000 || undefined,
    };
  } catch (error) {
    if (signal.aborted) return { reason: `it did not answer within ${TIMEOUT_MS / 1000} s` };
    const code = codeOf(error instanceof Error ? error.cause : undefined);
    return { reason: `it cannot be reached${code ? ` (${code})` : ''}` };
  }
}
