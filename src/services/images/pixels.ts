import sharp from 'sharp';
import type { ContentBlock } from '../../sdk/index.js';

const PREVIEW_BYTES = 440_000; // under 600 KB once in base64, and so well under Claude Desktop's 1 MB
const PREVIEW_EDGE = 1024;
const THUMBNAIL_EDGE = 640;
const MAX_PIXELS = 8192 * 8192;
const RASTER_FORMATS = ['png', 'jpeg', 'webp', 'gif', 'heif', 'tiff'];

interface Png {
  bytes: Buffer;
  width: number;
  height: number;
}

/** Decodes every pixel, so that a cut-off or false image is found out here. */
export async function toPng(encoded: Uint8Array): Promise<Png> {
  const image = sharp(encoded, { limitInputPixels: MAX_PIXELS });
  const { format, width, height } = await image.metadata();
  if (!RASTER_FORMATS.includes(format)) throw new Error(`${format} is not a raster format`);
  if (format === 'png') {
    await image.stats();
    return { bytes: Buffer.from(encoded), width, height }; // kept as it came, with any provenance data
  }
  const { data, info } = await image.autoOrient().png().toBuffer({ resolveWithObject: true });
  return { bytes: data, width: info.width, height: info.height };
}

/** Every provider takes these three formats as they are; any other is converted. */
export async function toReference(
  encoded: Buffer,
): Promise<{ content: Buffer; mediaType: string; width: number; height: number }> {
  const image = sharp(encoded, { limitInputPixels: MAX_PIXELS });
  const { format, autoOrient } = await image.metadata();
  if (format === 'jpeg' || format === 'webp') {
    await image.stats();
    return { content: encoded, mediaType: `image/${format}`, ...autoOrient };
  }
  const { bytes, ...size } = await toPng(encoded);
  return { content: bytes, mediaType: 'image/png', ...size };
}

export async function previewOf({ bytes, width, height }: Png): Promise<ContentBlock> {
  const block = (data: Buffer, mimeType: string): ContentBlock => ({
    type: 'image',
    data: data.toString('base64'),
    mimeType,
  });
  if (bytes.length <= PREVIEW_BYTES && Math.max(width, height) <= PREVIEW_EDGE)
    return block(bytes, 'image/png');
  for (let edge = PREVIEW_EDGE; ; edge = Math.floor(edge * 0.75)) {
    const jpeg = await sharp(bytes)
      .resize(edge, edge, { fit: 'inside', withoutEnlargement: true })
      .flatten({ background: 'white' })
      .jpeg({ quality: 80 })
      .toBuffer();
    if (jpeg.length <= PREVIEW_BYTES) return block(jpeg, 'image/jpeg');
  }
}

export function thumbnailOf(image: Buffer, edge = THUMBNAIL_EDGE): Promise<Buffer> {
  return sharp(image)
    .autoOrient()
    .resize(edge, edge, { fit: 'inside', withoutEnlargement: true })
    .webp()
    .toBuffer();
}
