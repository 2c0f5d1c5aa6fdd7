import { DOMParser, type Element } from '@xmldom/xmldom';

const SVG = 'http://www.w3.org/2000/svg';
const DOCTYPE = /<!DOCTYPE[^[>]*(?:\[[^\]]*\])?\s*>/i;
const LITERAL_ENTITY = /<!ENTITY\s+([\w.-]+)\s+"([^"&<]{0,200})"\s*>/g;
const MAX_LENGTH = 16 * 1024 * 1024;

/** Illustrator names its namespaces by entities, and models write those of HTML. No other kind is expanded. */
function withoutEntities(svg: string): string {
  const doctype = DOCTYPE.exec(svg)?.[0] ?? '';
  if (/<!ENTITY/i.test(doctype.replace(LITERAL_ENTITY, '')))
    throw new Error('it declares entities that are more than short texts. Write their values out');
  const values = new Map([...doctype.matchAll(LITERAL_ENTITY)].map(([, name, value]) => [name, value]));
  const fromHtml = (written: string): string =>
    String(
      new DOMParser({ onError: () => undefined }).parseFromString(`<p>${written}</p>`, 'text/html')
        .documentElement?.textContent,
    );
  let length = svg.length;
  return svg
    .replace(doctype, '')
    .replace(/&(?!(?:amp|lt|gt|quot|apos);)([\w.-]+);/g, (written, name: string) => {
      const value = values.get(name) ?? fromHtml(written);
      values.set(name, value);
      length += value.length;
      if (length > MAX_LENGTH) throw new Error('its entities make it too long');
      return value;
    });
}

export function parseSvg(svg: string): Element {
  if (!svg.trimStart().startsWith('<')) throw new Error('send the SVG itself, from its first "<" on');
  if (/<\?xml-stylesheet/.test(svg))
    throw new Error('it names a style sheet, and nothing is loaded. Put the rules in a <style>');
  const source = withoutEntities(svg.trim());
  let problem: string | undefined;
  const onError = (level: string, message: string): void => {
    if (level !== 'warning') problem ??= message.split('\n', 1)[0];
  };
  let root: Element | null = null;
  try {
    const xmlns = { '': SVG, xlink: 'http://www.w3.org/1999/xlink' }; // often left out, as in HTML
    root = new DOMParser({ onError, xmlns }).parseFromString(source, 'image/svg+xml').documentElement;
  } catch {
    // `onError` has the reason.
  }
  if (problem || !root) throw new Error(`it is not well-formed XML (${problem})`);
  if (root.localName !== 'svg') throw new Error('send one <svg> element');
  return root;
}

export function elementsOf(root: Element): Element[] {
  return [root, ...root.getElementsByTagName('*')];
}

/** The characters that it draws. */
export function textOf(root: Element): string {
  return [...root.getElementsByTagNameNS(SVG, 'text')].map(({ textContent }) => textContent).join('');
}
