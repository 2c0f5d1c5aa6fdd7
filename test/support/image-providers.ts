import { z } from 'zod';
import { imageServer } from './image-server.js';
import { sandbox } from './sandbox.js';

export const KEY = 'sk-test-key-123';

const isOpenAiSize = (size) => {
  const [width, height] = size.split('x').map(Number);
  const [long, short, area] = [Math.max(width, height), Math.min(width, height), width * height];
  return (
    long % 16 === 0 &&
    short % 16 === 0 &&
    long <= 3840 &&
    long <= 3 * short &&
    area >= 655_360 &&
    area <= 8_294_400
  );
};
const common = {
  model: z.literal('test-model'),
  prompt: z.string(),
  n: z.coerce.number().min(1).max(1),
  output_format: z.literal('png'),
};
const resolution = z.enum(['1K', '2K', '4K']);
const bearer = z.object({ authorization: z.literal(`Bearer ${KEY}`) });
const b64 = (image) => ({ data: [{ b64_json: image.toString('base64') }] });
const routeFor = (references) => z.literal(`/v1/images/${references.length > 0 ? 'edits' : 'generations'}`);

/** Each provider's documented contract. `read` throws unless a request keeps it, and gives the references sent. */
export const CONTRACTS = {
  openai: {
    async read({ url, headers, json, raw }) {
      const form = json
        ? new FormData()
        : await new Response(raw, { headers: { 'content-type': headers['content-type'] } }).formData();
      const files = form.getAll('image[]');
      form.delete('image[]');
      bearer.parse(headers);
      routeFor(files).parse(url);
      z.array(z.enum(['image/png', 'image/jpeg', 'image/webp']))
        .max(16)
        .parse(files.map(({ type }) => type));
      z.strictObject({ ...common, size: z.string().refine(isOpenAiSize) }).parse(
        json ?? Object.fromEntries(form),
      );
      return Promise.all(files.map(async (file) => Buffer.from(await file.arrayBuffer())));
    },
    success: b64,
    refusal: [400, { error: { code: 'moderation_blocked', message: 'Not allowed' } }, 'moderation_blocked'],
  },
  gemini: {
    async read({ url, headers, json }) {
      z.object({ 'x-goog-api-key': z.literal(KEY) }).parse(headers);
      z.literal('/v1/models/test-model:generateContent').parse(url);
      const image = z.strictObject({
        inlineData: z.strictObject({ mimeType: z.string(), data: z.base64() }),
      });
      const imageConfig = z.strictObject({ aspectRatio: z.string(), imageSize: resolution });
      const { contents } = z
        .strictObject({
          contents: z.tuple([
            z.strictObject({
              role: z.literal('user'),
              parts: z.tuple([z.strictObject({ text: z.string() })], image),
            }),
          ]),
          generationConfig: z.strictObject({
            responseModalities: z.tuple([z.literal('IMAGE')]),
            imageConfig,
          }),
        })
        .parse(json);
      return contents[0].parts.slice(1).map(({ inlineData }) => Buffer.from(inlineData.data, 'base64'));
    },
    success(image) {
      const draft = { thought: true, inlineData: { data: 'AAAA' } };
      return {
        candidates: [
          {
            finishReason: 'STOP',
            content: {
              parts: [
                draft,
                { inlineData: { mimeType: 'image/jpeg', data: image.toString('base64') } },
                draft,
              ],
            },
          },
        ],
      };
    },
    refusal: [200, { candidates: [{ finishReason: 'IMAGE_SAFETY' }] }, 'IMAGE_SAFETY'],
  },
  minimax: {
    async read({ url, headers, json }) {
      bearer.parse(headers);
      const own = { area: resolution, aspect_ratio: z.string(), response_format: z.literal('b64_json') };
      const { images } = z
        .strictObject({
          ...common,
          ...own,
          images: z
            .array(z.strictObject({ image_url: z.string().startsWith('data:image/') }))
            .max(16)
            .default([]),
        })
        .parse(json);
      routeFor(images).parse(url);
      return images.map(({ image_url }) => Buffer.from(image_url.split(',')[1], 'base64'));
    },
    success: b64,
    refusal: [200, { data: [{ error: { code: '1027', message: 'Unsafe' } }] }, 'Unsafe [1027]'],
  },
};

/** A gateway in front of a stand-in. `answer` gets the prompt; a request that breaks the contract gets a 400. */
export async function studio(name, answer, { images = {}, ...config } = {}, env = {}) {
  const provider = await imageServer(async (request, response) => {
    try {
      request.references = await CONTRACTS[name].read(request);
    } catch (error) {
      return [400, { error: `The contract is broken: ${error.message}` }];
    }
    return answer(request.json?.prompt ?? request.json?.contents[0].parts[0].text, response);
  });
  const settings = {
    provider: name,
    model: 'test-model',
    baseUrl: provider.baseUrl,
    apiKey: '${IMAGE_KEY}',
    ...images,
  };
  const box = sandbox(
    { apps: [{ use: 'images', values: { roots: ['./root'] } }], images: settings, ...config },
    { IMAGE_KEY: KEY, ...env },
  );
  box.write('root/.keep', '');
  return { provider, box };
}
