import { AppContractError } from 'gatehouse-mcp';
import sharp from 'sharp';

const MAX_PIXELS = 4096 * 4096;
const RENDER_SECONDS = 20;

export async function renderSvg(svg: string): Promise<Buffer> {
  try {
    // From a buffer, the renderer has no base URL, and so loads no file that the SVG names.
    const image = sharp(Buffer.from(svg.trim()), { limitInputPixels: MAX_PIXELS });
    return await image.timeout({ seconds: RENDER_SECONDS }).png().toBuffer();
  } catch (cause) {
    const problem = cause instanceof Error ? cause.message.trim() : String(cause);
    const message = `The SVG could not be drawn: ${problem}. Send one well-formed <svg> element of at most 4096×4096 pixels.`;
    throw new AppContractError('INVALID_PARAMETERS', message, { cause });
  }
}
