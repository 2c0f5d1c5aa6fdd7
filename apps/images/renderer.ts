import sharp from 'sharp';
import { MAX_EDGE, MAX_PIXELS, type RenderAnswer, type RenderJob, TOO_LARGE } from './drawing.js';
import { missingGlyphs } from './glyphs.js';

// The entry of the process that draws one SVG.

async function draw({
  svg,
  width: wanted,
  height: wantedHeight,
  background,
  text,
}: RenderJob): Promise<RenderAnswer> {
  // From a buffer, the renderer has no base URL, and so loads no file that the SVG names.
  const image = sharp(Buffer.from(svg), { limitInputPixels: false });
  const own = await image.metadata();
  const scale = wanted ? wanted / own.width : wantedHeight ? wantedHeight / own.height : 1;
  const width = wanted ?? Math.max(1, Math.round(own.width * scale));
  const height = wantedHeight ?? Math.max(1, Math.round(own.height * scale));
  if (Math.max(width, height) > MAX_EDGE || width * height > MAX_PIXELS)
    return { refusal: `It would be ${width}×${height}. ${TOO_LARGE}` };
  const missing = await missingGlyphs(text);
  if (missing.length > 0) {
    const named = missing
      .slice(0, 8)
      .map((character) => `${character} (U+${character.codePointAt(0)?.toString(16).toUpperCase()})`);
    return {
      refusal: `No installed font has ${named.join(', ')}, so boxes would be drawn. Use other text or paths, or have a person install a font.`,
    };
  }
  image.resize(width, height, { fit: 'contain', background: background ?? 'transparent' });
  return {
    png: await (background && background !== 'transparent' ? image.flatten({ background }) : image)
      .png()
      .toBuffer(),
  };
}

process.once('disconnect', () => process.kill(process.pid, 'SIGKILL')); // a plain exit would wait for the drawing
process.on('message', async (job: RenderJob) => {
  process.send?.(
    await draw(job).catch((error: Error) => ({
      refusal: `The SVG could not be drawn: ${error.message.trim()}.`,
    })),
  );
});
