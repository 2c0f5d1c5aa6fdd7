import * as z from 'zod';
import { IMAGE_RESOLUTIONS } from '../../../sdk/index.js';
import type { AppImageProvider } from '../provider.js';
import { noImage, type ProviderReply } from './answers.js';
import { COMMON_RATIOS, type ProviderSettings, unsupported } from './settings.js';
import { jsonBody, submit } from './submit.js';

const MAX_INLINE_BYTES = 14 * 1024 * 1024; // 20 MB a request, once in base64

const partShape = z.object({
  text: z.string().optional(),
  thought: z.boolean().optional(),
  inlineData: z.object({ data: z.string() }).optional(),
});
const candidateShape = z.object({
  finishReason: z.string().optional(),
  finishMessage: z.string().optional(),
  content: z.object({ parts: z.array(partShape).optional() }).optional(),
});
const replyShape = z.object({
  promptFeedback: z.object({ blockReason: z.string().optional() }).optional(),
  candidates: z.array(candidateShape).optional(),
});

/** Gemini refuses with HTTP 200, and may send drafts of an image as thoughts before the final one. */
function imageOf(reply: ProviderReply): Buffer {
  const { promptFeedback, candidates } = replyShape.safeParse(reply.body).data ?? {};
  const { finishReason, finishMessage, content } = candidates?.[0] ?? {};
  const parts = content?.parts?.filter(({ thought }) => !thought) ?? [];
  const image = reply.status < 300 && parts.findLast(({ inlineData }) => inlineData)?.inlineData?.data;
  if (image) return Buffer.from(image, 'base64');
  const reasons = [
    promptFeedback?.blockReason,
    finishReason !== 'STOP' && finishReason,
    finishMessage,
    ...parts.map(({ text }) => text),
  ];
  throw noImage(reply, reasons.filter(Boolean).join(': ') || undefined);
}

export function gemini({
  model,
  baseUrl = 'https://generativelanguage.googleapis.com/v1',
  apiKey,
}: ProviderSettings): AppImageProvider {
  return {
    id: 'gemini',
    model,
    endpoint: baseUrl,
    aspectRatios: COMMON_RATIOS,
    resolutions: IMAGE_RESOLUTIONS,
    maxReferences: 14,
    async plan({ aspectRatio, resolution, references = [] }) {
      await apiKey();
      if (!COMMON_RATIOS.includes(aspectRatio))
        throw unsupported(`Choose an aspectRatio of ${COMMON_RATIOS.join(', ')}.`);
      if (references.reduce((sum, { bytes }) => sum + bytes, 0) > MAX_INLINE_BYTES)
        throw unsupported('Gemini takes 14 MiB of references. Use fewer or smaller ones.');
      return resolution;
    },
    async generate({ prompt, aspectRatio, size: imageSize }, sending) {
      const images = sending.references.map(({ mediaType, content }) => ({
        inlineData: { mimeType: mediaType, data: content.toString('base64') },
      }));
      const body = jsonBody({
        contents: [{ role: 'user', parts: [{ text: prompt }, ...images] }],
        generationConfig: { responseModalities: ['IMAGE'], imageConfig: { aspectRatio, imageSize } },
      });
      const key = await apiKey();
      const url = `${baseUrl}/models/${encodeURIComponent(model.replace(/^models\//, ''))}:generateContent`;
      return imageOf(await submit(url, key ? { 'x-goog-api-key': key } : {}, body, sending));
    },
  };
}
