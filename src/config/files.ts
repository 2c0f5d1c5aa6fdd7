import * as z from 'zod';
import { parseHttpUrl } from '../sdk/addresses.js';
import type { Settings } from './load.js';
import { text } from './text.js';

export const filesSchema = z.strictObject({
  url: text.describe(
    'An S3-compatible bucket for images and packages, with any prefix: "https://s3.example.com/bucket/prefix".',
  ),
  region: text.default('us-east-1'),
  accessKeyId: text,
  secretAccessKey: text.describe('Best given as "${NAME}" of an environment variable.'),
  sessionToken: text.optional().describe('For temporary keys.'),
  separateHomes: z
    .boolean()
    .default(false)
    .describe('Each replica has a home of its own. Whatever would stay on one machine is then refused.'),
});

type FilesConfig = z.infer<typeof filesSchema>;

/** `files` with its variables filled in, and its URL in one spelling that ends in a slash. */
export function filesConfigOf({ config, variables, secrets, document }: Settings): FilesConfig | undefined {
  if (!config.files) return undefined;
  const files = variables.fill(config.files, ['files']);
  for (const key of ['region', 'accessKeyId', 'secretAccessKey', 'sessionToken'] as const) {
    if (!/^[!-~]+$/.test(files[key] ?? '-'))
      throw document.errorAt(['files', key], 'it is empty, or holds a space or line break. Check its value.');
  }
  secrets.addCredential(files.secretAccessKey);
  secrets.addCredential(files.sessionToken);
  const url = parseHttpUrl(files.url);
  if (!url || url.href !== url.origin + url.pathname) {
    throw document.errorAt(
      ['files', 'url'],
      'expected the HTTP address of a bucket, without keys or a query, such as "https://s3.eu-west-1.amazonaws.com/my-bucket/gatehouse".',
    );
  }
  return { ...files, url: url.origin + `${url.pathname}/`.replace(/\/+/g, '/') };
}
