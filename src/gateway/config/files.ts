import type * as z from 'zod';
import { parseHttpUrl } from '../../sdk/index.js';
import type { Settings } from './load.js';
import type { filesSchema } from './team-schemas.js';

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
