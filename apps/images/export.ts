import { lstat, mkdir, open, rm } from 'node:fs/promises';
import { dirname } from 'node:path';
import { type AppContext, AppContractError, createCapability } from 'gatehouse-mcp';
import { confinePath } from 'gatehouse-mcp/host';
import * as z from 'zod';

type Context = AppContext<{ roots: string[] }>;

const confine = (path: string, { configuration: { roots }, home }: Context): Promise<string> =>
  confinePath(path, { roots, home, appId: 'images' });

const taken = (code: string, path: string): AppContractError =>
  new AppContractError(code, `${path} exists already, and nothing is overwritten. Choose another name.`);

async function writeNew(path: string, png: Buffer): Promise<void> {
  await mkdir(dirname(path), { recursive: true });
  const file = await open(path, 'wx').catch((error) =>
    Promise.reject(error.code === 'EEXIST' ? taken('STALE_PLAN', path) : error),
  );
  try {
    await file.writeFile(png);
    await file.sync();
  } catch (error) {
    await rm(path, { force: true });
    throw error;
  } finally {
    await file.close();
  }
}

export const exportImage = createCapability({
  description: 'Write a stored image into a folder of the roots, as a new PNG file. A person approves it.',
  input: z.strictObject({
    id: z.string().describe("An image's id, or the runId of its generation."),
    path: z
      .string()
      .regex(/\.png$/i, 'must end in .png')
      .describe('The new file.'),
  }),
  requiresConfirmation: true,
  async prepare({ id, path: given }, context: Context) {
    const { sha256, bytes, width, height } = (await context.images.getImage(id)).data;
    const path = await confine(given, context);
    const obstacle = await lstat(path).then(
      () => 'EEXIST',
      (error) => error.code,
    );
    if (obstacle === 'EEXIST') throw taken('INVALID_PARAMETERS', path);
    if (obstacle !== 'ENOENT')
      throw new AppContractError(
        'INVALID_PARAMETERS',
        `${path} cannot be made (${obstacle}). Choose another.`,
      );
    return { path, image: { id, mediaType: 'image/png', width, height, bytes, sha256 } };
  },
  async run({ path, image: { id, sha256, bytes } }, context: Context) {
    if ((await confine(path, context)) !== path) {
      throw new AppContractError(
        'STALE_PLAN',
        'A folder on the way was replaced by a link after the review. Ask again.',
      );
    }
    const { dataUrl } = await context.images.getArtifact(id);
    await writeNew(path, Buffer.from(dataUrl.slice(dataUrl.indexOf(',') + 1), 'base64'));
    const artifact = {
      id,
      kind: 'image',
      mediaType: 'image/png',
      resource: { type: 'local-file', path } as const,
      sha256,
      bytes,
    };
    return { text: 'Exported.', data: { path, sha256 }, artifacts: [artifact] };
  },
});
