import type { Element } from '@xmldom/xmldom';
import sharp from 'sharp';
import { MAX_PIXELS } from './drawing.js';
import { elementsOf, parseSvg } from './svg-document.js';

// The renderer leaves out, in silence, whatever it does not know. Here that is converted, or else refused.

const OUTSIDE =
  'it points to something outside itself, and nothing is loaded. Put that in as a data: URL, or leave it out';

const UNSUPPORTED_ELEMENTS: Record<string, string> = {
  textPath: '<textPath> is not supported. Place each letter with a transform',
  flowRoot: '<flowRoot> is not supported. Use <text>',
  foreignObject: '<foreignObject> is not supported. Use <text>',
};

function checkStyle(written: string): void {
  const css = written.replace(/\/\*.*?\*\//gs, '');
  if (/@import|url\((?!\s*["']?\s*(?:#|data:))/i.test(css)) throw new Error(OUTSIDE);
  const unknown = /(?<![\w-])(var|oklch|oklab|lch|lab|color|color-mix|light-dark)\(/i.exec(css)?.[1];
  if (unknown) throw new Error(`${unknown}() is not supported. Write the value out, a colour as #rrggbb`);
}

async function asDrawable(dataUrl: string): Promise<string> {
  const content = Buffer.from(await (await fetch(dataUrl)).arrayBuffer());
  if (/^data:image\/svg/i.test(dataUrl)) await makeDrawable(parseSvg(content.toString()));
  else {
    const png = await sharp(content, { limitInputPixels: 4 * MAX_PIXELS })
      .png()
      .toBuffer()
      .catch(() => undefined);
    if (!png) throw new Error('an embedded image is not a whole image');
    if (!/^data:image\/jpeg/i.test(dataUrl)) return `data:image/png;base64,${png.toString('base64')}`;
  }
  return dataUrl;
}

/** Design tools add these for effects, or with a fallback beside them. */
function isDispensable({ localName, textContent, parentNode }: Element): boolean {
  const hasFallback =
    parentNode?.nodeName === 'switch' &&
    [...parentNode.childNodes].filter(({ nodeType }) => nodeType === 1).length > 1;
  return localName === 'foreignObject' && (hasFallback || !textContent?.trim());
}

export async function makeDrawable(root: Element): Promise<void> {
  for (const element of elementsOf(root).filter(isDispensable)) element.parentNode?.removeChild(element);
  for (const element of elementsOf(root)) {
    const name = String(element.localName);
    if (Object.hasOwn(UNSUPPORTED_ELEMENTS, name)) throw new Error(UNSUPPORTED_ELEMENTS[name]);
    if (name === 'style') checkStyle(element.textContent ?? '');
    for (const { name: key, localName, value } of [...element.attributes]) {
      const isLink = localName === 'href' && name !== 'a' && !value.trim().startsWith('#');
      if (isLink && !/^\s*data:/i.test(value)) throw new Error(OUTSIDE);
      if (isLink) element.setAttribute(key, await asDrawable(value.trim()));
      else if (!/^(?:data-|aria-|content$|href$)/.test(String(localName))) checkStyle(value);
    }
  }
}
