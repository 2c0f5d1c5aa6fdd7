/** Claims that a person must all have. A claim that is a list must contain the value. */
export type WantedClaims = Record<string, string | number | boolean>;

export interface OidcSettings {
  publicUrl: string;
  issuer: string;
  scope: string;
  accountClaim: string;
  personClaim: string;
  /** Without it, the console has no sign-in through the issuer. */
  clientId?: string;
  clientSecret?: string;
  approvers?: WantedClaims;
  admins?: WantedClaims;
}
