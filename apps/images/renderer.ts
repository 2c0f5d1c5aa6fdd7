import { type Element, XMLSerializer } from '@xmldom/xmldom';
import sharp, { type Sharp } from 'sharp';
import { type Drawing, MAX_EDGE, MAX_PIXELS, type RenderAnswer, TOO_LARGE } from './drawing.js';
import { missingGlyphs } from './glyphs.js';
import { parseSvg, textOf } from './svg-document.js';
import { makeDrawable } from './svg-limits.js';

// The entry of the process that draws one SVG.

// From a buffer, the renderer has no base URL, and so could load no file even if one were named.
const imageOf = (root: Element): Sharp =>
  sharp(Buffer.from(new XMLSerializer().serializeToString(root)), { limitInputPixels: false });

/** The renderer rounds a size to whole pixels, which spoils the shape of a small `viewBox`. */
async function ownSize(root: Element): Promise<{ width: number; height: number }> {
  const [, , width, height] = (root.getAttribute('viewBox') ?? '')
    .trim()
    .split(/[\s,]+/)
    .map(Number);
  const isSized = ['width', 'height'].some((side) => /^\s*[\d.][^%]*$/.test(root.getAttribute(side) ?? ''));
  return width && height && !isSized ? { width, height } : imageOf(root).metadata();
}

async function draw(drawing: Drawing): Promise<RenderAnswer> {
  const root = parseSvg(drawing.svg);
  await makeDrawable(root);
  const own = await ownSize(root);
  const scale = drawing.width ? drawing.width / own.width : drawing.height ? drawing.height / own.height : 1;
  const width = drawing.width ?? Math.max(1, Math.round(own.width * scale));
  const height = drawing.height ?? Math.max(1, Math.round(own.height * scale));
  if (Math.max(width, height) > MAX_EDGE || width * height > MAX_PIXELS)
    return { refusal: `It would be ${width}×${height}. ${TOO_LARGE}` };
  const missing = await missingGlyphs(textOf(root));
  if (missing.length > 0) {
    const named = missing
      .slice(0, 8)
      .map((character) => `${character} (U+${character.codePointAt(0)?.toString(16).toUpperCase()})`);
    return {
      refusal: `No installed font has ${named.join(', ')}, so boxes would be drawn. Use other text or paths, or have a person install a font.`,
    };
  }
  if (!root.hasAttribute('viewBox')) root.setAttribute('viewBox', `0 0 ${own.width} ${own.height}`);
  root.setAttribute('width', String(width));
  root.setAttribute('height', String(height));
  const picture = await imageOf(root)
    .resize(width, height, { fit: 'contain', background: 'transparent' })
    .png()
    .toBuffer();
  const background =
    drawing.background ??
    /(?:^|;)\s*background(?:-color)?\s*:\s*([^;]+)/.exec(root.getAttribute('style') ?? '')?.[1]?.trim();
  if (!background || background === 'none') return { png: picture };
  return {
    png: await sharp({ create: { width, height, channels: 4, background } })
      .composite([{ input: picture }])
      .png()
      .toBuffer(),
  };
}

process.once('disconnect', () => process.kill(process.pid, 'SIGKILL')); // a plain exit would wait for the drawing
process.on('message', async (drawing: Drawing) => {
  process.send?.(
    await draw(drawing).catch((error: Error) => ({
      refusal: `The SVG could not be drawn: ${error.message.trim()}.`,
    })),
  );
});
