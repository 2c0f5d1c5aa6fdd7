import * as z from 'zod';
import { type AppCapability, declareCapability } from '../../sdk/contract.js';
import { AppContractError, messageOf } from '../../sdk/errors.js';
import { IMAGE_PERMISSION, IMAGE_RESOLUTIONS } from '../../sdk/images.js';
import { readInput } from '../../sdk/input.js';
import type { Capability, HostedApp } from '../app.js';
import { digestOf } from '../digest.js';
import type { Extension } from '../registry.js';
import type { Gallery } from './gallery.js';
import type { AppImageProvider, ImageJob } from './provider.js';

/** The id under which an app's own code generates images, and rules name that. */
export const GENERATE_ID = 'images.generate';

const requestShape = z.strictObject({
  prompt: z.string().trim().min(1).max(32_000),
  aspectRatio: z
    .string()
    .regex(/^[1-9]\d?:[1-9]\d?$/, 'must look like 16:9')
    .default('1:1'),
  resolution: z.enum(IMAGE_RESOLUTIONS).default('1K'),
});

export function mayGenerate(app: HostedApp): boolean {
  return app.permissions?.includes(IMAGE_PERMISSION) ?? false;
}

/** Image generation as one paid capability, which each app calls in its own name. */
export class Generation implements Extension {
  provider?: AppImageProvider;
  readonly #gallery: Gallery;

  constructor(gallery: Gallery) {
    this.#gallery = gallery;
  }

  identity(app: HostedApp): string {
    if (!this.provider || !mayGenerate(app)) return '';
    const { id, model, endpoint } = this.provider;
    return `${id} ${model} ${endpoint}`;
  }

  internalCapability(app: HostedApp, id: string): Capability | undefined {
    if (id !== GENERATE_ID || !mayGenerate(app)) return undefined;
    return this.bind(app.id, declareCapability(id, 'Generate an image.', {}));
  }

  readonly bind = (appId: string, declared: Omit<AppCapability, 'inputSchema'>): Capability => {
    const input = readInput(requestShape);
    const declaration = { ...declared, permissions: [IMAGE_PERMISSION], inputSchema: input.schema };
    return {
      declaration,
      risk: 'paid',
      definition: digestOf(declaration),
      prepare: async (parameters) => {
        const request = (await input.parse(parameters)) as z.infer<typeof requestShape>;
        const provider = this.#required();
        const size = await provider.plan(request);
        return {
          payload: { ...request, provider: provider.id, model: provider.model, size } satisfies ImageJob,
        };
      },
      run: async ({ payload }, { scope, task, signal }) => {
        const job = payload as ImageJob;
        const encoded = await this.#required().generate(job, signal);
        const result = await this.#gallery
          .save({ scope, appId }, task.id, encoded, job.prompt)
          .catch(afterPayment);
        const { id, path, sha256, bytes } = result.data;
        const resource = { type: 'local-file', path } as const;
        return {
          status: 'success',
          ...result,
          artifacts: [{ id, kind: 'image', mediaType: 'image/png', resource, sha256, bytes }],
        };
      },
    };
  };

  #required(): AppImageProvider {
    if (this.provider) return this.provider;
    throw new AppContractError(
      'CAPABILITY_UNAVAILABLE',
      'No image provider is configured. A person can add one to mcp.config.json: "images": { "provider": "openai", "model": "<model>", "apiKey": "${OPENAI_API_KEY}" }. Meanwhile, the render capability of the images app turns an SVG that you write into a PNG, for free.',
    );
  }
}

function afterPayment(cause: unknown): never {
  if (cause instanceof AppContractError && cause.disposition !== 'not_dispatched') throw cause;
  throw new Error(`The provider made the image, but it could not be stored: ${messageOf(cause)}`, { cause });
}
