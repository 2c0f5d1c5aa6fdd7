import { createApp, IMAGE_PERMISSION } from 'gatehouse-mcp';
import * as z from 'zod';
import { MAX_PIXELS, TOO_LARGE } from './drawing.js';
import { exportImage } from './export.js';

const LISTED_PROMPT = 120;
const edge = z.int().min(1).max(8192).optional();

export default createApp({
  id: 'images',
  name: 'Images',
  version: '1.0.0',
  description:
    'Makes PNG images: from an SVG that you write, for free, or from a prompt, through a paid provider.',
  permissions: [IMAGE_PERMISSION],
  configuration: {
    version: 1,
    schema: z.strictObject({
      roots: z
        .array(z.string().min(1).meta({ format: 'path' }))
        .describe('The folders that references are read from, and images exported into.'),
    }),
    defaults: { roots: [] },
    credentialSlots: [{ id: 'apiKey', label: 'API key of the image provider' }],
  },
  capabilities: {
    render: {
      description:
        'Turn an SVG into a PNG. Free, and needs no provider: use it for diagrams, charts and logos.',
      input: z
        .strictObject({
          svg: z.string().min(1).describe('A whole SVG document that points to nothing outside itself.'),
          width: edge.describe(
            "In pixels. With only one of width and height, the SVG's shape gives the other.",
          ),
          height: edge,
          background: z.string().max(64).optional().describe('A CSS colour. Default: transparent.'),
        })
        .refine(({ width = 1, height = 1 }) => width * height <= MAX_PIXELS, TOO_LARGE),

      async run(drawing, { images, signal }) {
        return images.save(await (await import('./render.js')).render(drawing, signal));
      },
    },
    generate: {
      description:
        'Generate an image from a prompt, and from reference images if you give any. It costs money.',
      binding: 'images.generate',
    },
    describe: {
      description:
        'Say which provider and model generate uses, and which ratios, sizes and references it takes.',
      async run(_none, { images, configuration: { roots } }) {
        const offer = await images.getCapabilities();
        return {
          text: offer.configured ? 'generate is ready.' : 'No provider is configured, so only render works.',
          data: { ...offer, roots },
        };
      },
    },
    list: {
      description: 'List the stored images, the newest first.',
      input: z.strictObject({
        cursor: z.string().optional().describe('The nextCursor of the previous page.'),
      }),
      async run({ cursor }, { images }) {
        const { images: found, nextCursor } = await images.listImages(cursor);
        const lines = found.map(({ id, width, height, createdAt, prompt }) => ({
          id,
          width,
          height,
          createdAt,
          prompt: prompt?.slice(0, LISTED_PROMPT).toWellFormed(),
        }));
        return {
          text: lines.length > 0 ? 'See one with get.' : 'There are no images.',
          data: { images: lines, nextCursor },
        };
      },
    },
    get: {
      description: 'Show a stored image again: a preview, and where the whole PNG is.',
      input: z.strictObject({ id: z.string().describe("An image's id, or the runId of its generation.") }),
      run: ({ id }, { images }) => images.getImage(id),
    },
    export: exportImage,
  },
});
