import { createHmac, randomBytes } from 'node:crypto';
import { get } from 'node:http';
import { PROOF_HEADER } from './protocol.js';

const PROBE_MS = 3000;

/** Where a running Mini App is reached. */
export type Address = { port: number; credential: string };

export function proofOf(credential: string, challenge: string): string {
  return createHmac('sha256', credential).update(challenge).digest('hex');
}

/** Whether this run's guard is on the port. The credential is not sent, as any program may have the port by now. */
export function guardAnswers({ port, credential }: Address): Promise<boolean> {
  const challenge = randomBytes(16).toString('hex');
  const options = {
    host: '127.0.0.1',
    port,
    path: '/__mavis/ready',
    headers: { [PROOF_HEADER]: challenge },
    agent: false,
  };
  return new Promise((resolve) => {
    get({ ...options, signal: AbortSignal.timeout(PROBE_MS) }, (response) => {
      resolve(response.headers[PROOF_HEADER] === proofOf(credential, challenge));
      response.destroy();
    }).on('error', () => resolve(false));
  });
}
