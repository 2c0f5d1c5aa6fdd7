import { AppContractError } from 'gatehouse-mcp';
import sax from 'sax';
import { type Drawing, MAX_PIXELS, TOO_LARGE } from './drawing.js';

const OUTSIDE =
  'The SVG points to something outside itself, and nothing is loaded. Put it in as a data: URL, or leave it out.';

function refuse(message: string): never {
  throw new AppContractError('INVALID_PARAMETERS', message);
}

const pointsOutside = (css: string): boolean => /@import|url\((?!\s*["']?\s*(?:#|data:))/i.test(css);

/** The text that an SVG draws. It refuses what the renderer would leave out in silence. */
export function textOf(svg: string): string {
  const parser = sax.parser(true);
  const open: string[] = [];
  let text = '';
  parser.onerror = (error) =>
    refuse(`The SVG is not well-formed XML: ${error.message.split('\n', 1)[0]}, on line ${parser.line + 1}.`);
  parser.ondoctype = (doctype) =>
    /<!ENTITY/i.test(doctype) && refuse('The SVG declares entities. Write their values out.');
  parser.onprocessinginstruction = ({ name }) => name === 'xml-stylesheet' && refuse(OUTSIDE);
  parser.onopentag = (tag) => {
    const name = tag.name.replace(/^.*:/, '');
    if (open.length === 0 && name !== 'svg') refuse('Send one <svg> element.');
    if (name === 'foreignObject' && open.at(-1) !== 'switch')
      refuse('<foreignObject> cannot be drawn. Use <text>.');
    for (const [key, value] of Object.entries((tag as sax.Tag).attributes)) {
      const isLink = /(?:^|:)href$/.test(key) && name !== 'a';
      if (isLink ? !/^\s*(?:#|data:)/i.test(value) : pointsOutside(value)) refuse(OUTSIDE);
    }
    open.push(name);
  };
  parser.onclosetag = () => open.pop();
  parser.ontext = parser.oncdata = (content) => {
    if (open.at(-1) === 'style' && pointsOutside(content)) refuse(OUTSIDE);
    if (
      ['text', 'tspan', 'textPath'].includes(String(open.at(-1))) ||
      (open.at(-1) === 'a' && open.includes('text'))
    )
      text += content;
  };
  parser.write(svg).close();
  return text;
}

export function checkDrawing(drawing: Drawing): Drawing {
  const { width = 1, height = 1 } = drawing;
  const svg = drawing.svg.trim();
  if (width * height > MAX_PIXELS) refuse(TOO_LARGE);
  if (!svg.startsWith('<')) refuse('Send the SVG itself, from its first "<" on.');
  textOf(svg);
  return { ...drawing, svg };
}
