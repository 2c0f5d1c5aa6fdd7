import {
  applyEdits,
  createScanner,
  findNodeAtLocation,
  getNodeValue,
  type Node,
  parseTree,
} from 'jsonc-parser';
import { JsoncDocument } from '../gateway/index.js';
import type { JsonValue } from '../sdk/index.js';
import { type Format, lineEndOf, nested } from './format.js';

// jsonc-parser's own `modify` reformats the lines around an edit, and drops the comments beside a removed key.

const LINE_BREAK = /[\r\n]/;

const endOf = ({ offset, length }: Node): number => offset + length;

const isOneLine = (text: string, node: Node): boolean =>
  !LINE_BREAK.test(text.slice(node.offset, endOf(node)));

const indentUnit = (text: string): string => /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  ';

function indentAt(text: string, offset: number): string {
  const lineStart = Math.max(text.lastIndexOf('\n', offset), text.lastIndexOf('\r', offset)) + 1;
  return /^[ \t]*/.exec(text.slice(lineStart, offset))?.[0] ?? '';
}

function spell(text: string, value: JsonValue, indent: string): string {
  return JSON.stringify(value, null, indentUnit(text)).replaceAll('\n', lineEndOf(text) + indent);
}

/** A rule is read at a glance when it has one line. */
const isRule = (path: string[]): boolean => path.length === 2 && path[0] === 'rules';

const onOneLine = (value: JsonValue): string =>
  JSON.stringify(value, null, 1)
    .replace(/(?<=\[)\n *|\n *(?=\])/g, '')
    .replace(/\n */g, ' ');

function commaAfter(text: string, node: Node): number | undefined {
  const scanner = createScanner(text, true);
  scanner.setPosition(endOf(node));
  scanner.scan();
  return text[scanner.getTokenOffset()] === ',' ? scanner.getTokenOffset() : undefined;
}

const splice = (text: string, offset: number, length: number, content = ''): string =>
  applyEdits(text, [{ offset, length, content }]);

/** If a rule only gains clauses, those that it has stay as they are written, with their comments. */
function rewriteRule(text: string, node: Node, value: JsonValue): string {
  const kept = node.type === 'array' ? (node.children ?? []) : [node];
  const last = kept.at(-1);
  const isExtended =
    Array.isArray(value) &&
    kept.every((one, at) => JSON.stringify(getNodeValue(one)) === JSON.stringify(value[at]));
  if (!last || !isExtended) return splice(text, node.offset, node.length, onOneLine(value));
  const added = value
    .slice(kept.length)
    .map((clause) => `, ${onOneLine(clause)}`)
    .join('');
  if (node.type === 'array') return splice(text, endOf(last), 0, added);
  return splice(splice(text, endOf(node), 0, `${added}]`), node.offset, 0, '[');
}

function insert(text: string, object: Node, path: string[], value: JsonValue): string {
  const last = object.children?.at(-1);
  const label = `${JSON.stringify(path.at(-1))}: `;
  if (last && isOneLine(text, object))
    return splice(text, endOf(last), 0, `, ${label}${JSON.stringify(value)}`);

  const outer = indentAt(text, object.offset);
  const indent = last ? indentAt(text, last.offset) : outer + indentUnit(text);
  const trailingComma = last && commaAfter(text, last) !== undefined;
  const spelled = isRule(path) ? onOneLine(value) : spell(text, value, indent);
  const line = `${lineEndOf(text)}${indent}${label}${spelled}${trailingComma ? ',' : ''}`;
  const closing = isOneLine(text, object) ? lineEndOf(text) + outer : '';
  const added = splice(text, text.slice(0, endOf(object) - 1).trimEnd().length, 0, line + closing);
  return last && !trailingComma ? splice(added, endOf(last), 0, ',') : added;
}

/** Takes the spaces before it too, and its line if it has that to itself. */
function cut(text: string, property: Node): string {
  const before = text.slice(0, property.offset);
  const after = text.slice(endOf(property));
  const gap = before.slice(before.trimEnd().length);
  if (!LINE_BREAK.test(gap)) return before.trimEnd() + after;
  if (!/^[ \t]*[\r\n]/.test(after)) return before + after.trimStart();
  return before.trimEnd() + gap.replace(/(?:\r\n|\n|\r)[ \t]*$/, '') + after;
}

function remove(text: string, property: Node): string {
  const object = property.parent as Node;
  const siblings = object.children ?? [];
  const ownComma = commaAfter(text, property);
  const previous = siblings[siblings.indexOf(property) - 1];
  const earlierComma = ownComma === undefined && previous ? commaAfter(text, previous) : undefined;
  let rest = cut(ownComma === undefined ? text : splice(text, ownComma, 1), property);
  if (earlierComma !== undefined) rest = splice(rest, earlierComma, 1);
  return rest.slice(0, object.offset) + rest.slice(object.offset).replace(/^\{\s+\}/, '{}');
}

function set(text: string, path: string[], value: JsonValue | undefined): string {
  const root = parseTree(text, [], { allowTrailingComma: true, allowEmptyContent: true });
  if (!root) {
    const comments = text.trim() && text.trimEnd() + lineEndOf(text);
    return value === undefined ? text : comments + spell(text, nested(path, value), '') + lineEndOf(text);
  }
  const node = findNodeAtLocation(root, path);
  if (value === undefined) return node?.parent ? remove(text, node.parent) : text;
  if (node && isRule(path)) return rewriteRule(text, node, value);
  if (node) {
    const inline = isOneLine(text, node.parent?.parent ?? node);
    const spelled = inline ? JSON.stringify(value) : spell(text, value, indentAt(text, node.offset));
    return splice(text, node.offset, node.length, spelled);
  }
  const [parentPath, key] = [path.slice(0, -1), String(path.at(-1))];
  const parent = findNodeAtLocation(root, parentPath);
  if (parent?.type === 'object') return insert(text, parent, path, value);
  return isRule(path) ? set(set(text, parentPath, {}), path, value) : set(text, parentPath, { [key]: value });
}

export const jsonFormat: Format = { parse: (file, text) => new JsoncDocument(file, text), set };
