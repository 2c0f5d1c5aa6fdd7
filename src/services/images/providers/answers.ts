import * as z from 'zod';
import { AppContractError } from '../../../sdk/index.js';

const QUOTED = 1000;

export interface ProviderReply {
  status: number;
  /** The body as JSON, or else its text. */
  body: unknown;
}

const problemShape = z.union([
  z.string(),
  z
    .object({ message: z.string(), code: z.union([z.string(), z.number()]).nullish() })
    .transform(({ message, code }) => (code ? `${message} [${code}]` : message)),
]);

/** The places where providers, and the engines that imitate them, put their reason. */
const reasonShape = z.union([
  z.object({ error: problemShape }).transform(({ error }) => error),
  z
    .object({ data: z.tuple([z.object({ error: problemShape })], z.unknown()) })
    .transform(({ data }) => data[0].error),
  z
    .object({ base_resp: z.object({ status_code: z.number().positive(), status_msg: z.string() }) })
    .transform(({ base_resp }) => `${base_resp.status_msg} [${base_resp.status_code}]`),
]);

const imageShape = z.object({ data: z.tuple([z.object({ b64_json: z.string().min(1) })], z.unknown()) });

export function reasonIn({ status, body }: ProviderReply): string | undefined {
  const whole = typeof body === 'string' ? body : JSON.stringify(body);
  return reasonShape.safeParse(body).data ?? (status < 300 ? undefined : whole);
}

/** Cuts between words, so that a quoted key stays whole and is redacted. */
export function quote(reason = ''): string {
  return (
    (reason.length > QUOTED ? reason.slice(0, QUOTED).replace(/\S*$/, '…') : reason) || 'no reason was given'
  );
}

/** Why a reply holds no image. A success that gives no reason may still have been paid for, so its outcome is unknown. */
export function noImage(reply: ProviderReply, reason = reasonIn(reply)): Error {
  const { status } = reply;
  if (reason === undefined)
    return new Error('The image provider answered, and may charge for it, but its reply holds no image');
  const message = `The image provider refused (HTTP ${status}): ${quote(reason)}`;
  return new AppContractError('PROVIDER_ERROR', message, {
    disposition: 'provider_reported',
    retryable: status === 429,
  });
}

/** The image of a reply in the shape `data[].b64_json`. */
export function imageIn(reply: ProviderReply): Buffer {
  const image = reply.status < 300 && imageShape.safeParse(reply.body).data?.data[0].b64_json;
  if (!image) throw noImage(reply);
  return Buffer.from(image, 'base64');
}
