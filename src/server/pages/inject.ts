import { Transform } from 'node:stream';
import { SCRIPT_PATH } from './host-script.js';

const TAG = `<script src="${SCRIPT_PATH}"></script>`;
const MAX_PROLOGUE = 8192;

/** Where the doctype ends, since anything before it would change how the page is laid out. -1 while that is not yet known. */
function afterDoctype(start: string): number {
  const skipped = /^(?:\xef\xbb\xbf)?(?:\s|<!--.*?-->|<\?[^>]*>)*/s.exec(start)?.[0].length ?? 0;
  const rest = start.slice(skipped);
  if (!rest.includes('>') || rest.startsWith('<!--')) return -1;
  return /^<!doctype/i.test(rest) ? skipped + rest.indexOf('>') + 1 : skipped;
}

/** Puts our script ahead of all of a page's own, and holds back nothing after that. */
export function withHostScript(): Transform {
  let start: Buffer | undefined = Buffer.alloc(0);
  const insertScript = (held: Buffer, at: number): Buffer => {
    start = undefined;
    return Buffer.concat([held.subarray(0, at), Buffer.from(TAG), held.subarray(at)]);
  };
  return new Transform({
    transform(chunk: Buffer, _encoding, done) {
      if (!start) return done(null, chunk);
      start = Buffer.concat([start, chunk]);
      const at = afterDoctype(start.toString('latin1', 0, MAX_PROLOGUE));
      done(null, at >= 0 || start.length >= MAX_PROLOGUE ? insertScript(start, Math.max(at, 0)) : undefined);
    },
    flush: (done) => done(null, start && insertScript(start, 0)),
  });
}

/** Lets a page's own policy run our script. */
export function admitHostScript(policy: string, origin: string): string {
  const directives = policy.split(';').map((directive) => directive.trim());
  const nameOf = (directive: string): string => String(directive.split(/\s/, 1)[0]).toLowerCase();
  const governing = ['script-src-elem', 'script-src', 'default-src'].find((name) =>
    directives.some((directive) => nameOf(directive) === name),
  );
  return directives
    .map((directive) =>
      nameOf(directive) === governing
        ? `${directive.replace(" 'none'", '')} ${origin}${SCRIPT_PATH}`
        : directive,
    )
    .join('; ');
}
