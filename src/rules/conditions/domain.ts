import { domainToASCII } from 'node:url';
import addresses from 'email-addresses';
import { fold } from '../fold.js';
import { hostNameTest } from '../host-names.js';
import { type Matcher, rememberLast, textMatcher, yesIf } from '../situation.js';

const LONGEST = 20_000; // the parser backtracks, and a list of 500 addresses is shorter
const LONGEST_GAP = 500; // a domain, a name and the start of the next address. The parser is slow on prose.

/** The domains of a list of addresses that every mail program reads alike. */
export const strictDomainsOf = rememberLast((text): string[] | undefined => {
  // A comment, a group or an encoded word can hide an address from one reader and not from another.
  if (text.length > LONGEST || /[\p{C}\\():;]|=\?/u.test(text)) return undefined;
  const gaps = text.split('@');
  if (gaps.length === 1 || gaps.some((gap) => gap.length > LONGEST_GAP)) return undefined;
  const parsed = addresses.parseAddressList({ input: text, rfc6532: true });
  const mailboxes = parsed?.filter((one) => one.type === 'mailbox') ?? [];
  // "%" and "!" in the first part ask some servers to pass the mail on.
  const isPlain = mailboxes.every(({ local, domain }) => !/[%!\s]/.test(local) && /^[\w.-]+$/.test(domain));
  const hasOthers =
    gaps.length - 1 !== mailboxes.length || text.normalize('NFKC').split('@').length !== gaps.length;
  return mailboxes.length > 0 && isPlain && !hasOthers
    ? mailboxes.map(({ domain }) => domain.toLowerCase())
    : undefined;
});

export function create(specs: string[]): Matcher {
  const tests = specs.map(hostNameTest);
  const fits = (domain: string): boolean => tests.some((test) => test(domain));
  return textMatcher(
    (text) => {
      const domains = strictDomainsOf(text);
      return domains ? yesIf(domains.every(fits)) : 'unreadable';
    },
    (text) => {
      if (text.trim() === '') return 'no';
      const named = [...fold(text).matchAll(/[@%]\s*([\p{L}\p{N}._-]{1,255})/gu)].map(([, domain = '']) =>
        domain.replace(/\.+$/, ''),
      );
      return yesIf(
        named.some((domain) => fits(domainToASCII(domain) || domain)),
        strictDomainsOf(text) ? 'no' : 'unreadable',
      );
    },
  );
}
