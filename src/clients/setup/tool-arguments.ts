import type { OfferedCapability } from '../../host/index.js';
import { isContainer, type JsonValue } from '../../sdk/index.js';
import { objectOf, textsOf } from '../entries.js';

// These are tried on names that were split into words: "outputPath" is "output path".
const PATH = /\b(?:(?:file)?paths?|file(?:name)?s?|file names?|dirs?|director(?:y|ies)|folders?)$/;
const OUTPUT =
  /^(?:(?:save|write|export|download|dump|out|output|dest|destination)\b.*\b(?:to|as|(?:file)?path|file(?:name)?|file name|dir|directory|folder)|out(?:put|file|dir)?|dest(?:ination)?)$/;
const SAYS_WRITE =
  /\b(?:sav(?:e|es|ed|ing)|writ(?:e|es|ten|ing)|(?:export|download|dump|store)(?:s|e?d)?)\b/i;
const SAYS_PLACE = /\b(?:file(?:name)?|path|disk|directory|folder)s?\b/i;

const wordsOf = (name: string): string =>
  name
    .replace(/(?<=[a-z\d])(?=[A-Z])|[_.-]+/g, ' ')
    .trim()
    .toLowerCase();

/** Every argument that a schema declares, at any depth. */
function declaredIn(schema: JsonValue | undefined): [name: string, description: string][] {
  if (!isContainer(schema)) return [];
  const own = Object.entries(objectOf(objectOf(schema).properties)).map(([name, child]): [string, string] => [
    name,
    String(objectOf(child).description ?? ''),
  ]);
  return [...own, ...Object.values(schema).flatMap((child) => declaredIn(child as JsonValue))];
}

/** What a tool's arguments let it do with files, as far as its schema tells. */
export interface FileArguments {
  /** Those through which it can be told to write a file. */
  outputs: string[];
  others: string[];
  /** No call can do without an output. */
  alwaysWrites: boolean;
  /** It can be told which file to read. */
  readsPaths: boolean;
}

export function fileArgumentsOf({ description, inputSchema }: OfferedCapability): FileArguments {
  const schema = objectOf(inputSchema as JsonValue);
  const required = textsOf(schema.required);
  const isOutput = ([name, about]: [string, string]): boolean => {
    const words = wordsOf(name);
    if (OUTPUT.test(words) || (SAYS_WRITE.test(about) && SAYS_PLACE.test(`${words} ${about}`))) return true;
    if (about || !PATH.test(words)) return false;
    // Nothing explains this path. A tool that reads a file needs its name, so an optional name is for the result.
    return SAYS_WRITE.test(description) || (/^file ?name$/.test(words) && !required.includes(name));
  };
  const all = Object.entries(objectOf(schema.properties)).map(([name, child]) => {
    // An argument that refers to a shared definition may hold any of them.
    const shared = JSON.stringify(child).includes('"$ref"')
      ? (schema.$defs ?? schema.definitions)
      : undefined;
    return { name, parts: [...declaredIn({ properties: { [name]: child } }), ...declaredIn(shared)] };
  });
  const outputs = all.filter(({ parts }) => parts.some(isOutput)).map(({ name }) => name);
  const others = all.filter(({ name }) => !outputs.includes(name));
  return {
    outputs,
    others: others.map(({ name }) => name),
    alwaysWrites: outputs.some((name) => required.includes(name)),
    readsPaths: others.some(({ parts }) => parts.some(([name]) => PATH.test(wordsOf(name)))),
  };
}
