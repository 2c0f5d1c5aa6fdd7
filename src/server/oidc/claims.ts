import { LOCAL } from '../../sdk/index.js';
import { NAME } from '../../store/index.js';
import type { OidcSettings, WantedClaims } from '../access.js';

export type Claims = Record<string, unknown>;

/** Anyone can type someone else's address into a profile. Some issuers write the flag as text. */
const isUnverified = (claims: Claims, name: string): boolean =>
  name === 'email' && String(claims.email_verified) === 'false';

export function hasAll(claims: Claims, wanted: WantedClaims | undefined): boolean {
  return (
    wanted !== undefined &&
    Object.entries(wanted).every(
      ([name, value]) => !isUnverified(claims, name) && [claims[name]].flat().includes(value),
    )
  );
}

/** `refusal` makes the error for claims that name nobody. */
export function memberOf(
  claims: Claims,
  { accountClaim, personClaim }: OidcSettings,
  refusal: (reason: string) => Error,
): { account: string; person: string } {
  function nameIn(claim: string): string {
    const name = claims[claim];
    if (name === undefined) throw refusal(`The issuer gave no "${claim}" claim. Have it add one.`);
    if (isUnverified(claims, claim))
      throw refusal('The e-mail address is not verified. Verify it at the issuer.');
    if (typeof name !== 'string' || !NAME.test(name))
      throw refusal(`The "${claim}" claim must be 1 to 255 ASCII letters, digits or signs, without spaces.`);
    if (name === LOCAL)
      throw refusal(`The "${claim}" claim is "${LOCAL}", a name that only the machine's owner has.`);
    return name;
  }
  return { account: nameIn(accountClaim), person: nameIn(personClaim) };
}
