import { sha256 } from '../platform/index.js';
import { AppContractError, LOCAL } from '../sdk/index.js';
import type { Database } from './tables.js';

/** An account of the gateway. Every row and folder of its own carries its `scope`. */
export interface Account {
  name: string;
  scope: string;
}

/** Wide enough for an e-mail address or an issuer's subject, and still safe in a header or a log. */
export const NAME = /^[!-~]{1,255}$/;

export function accountNamed(name: string): Account {
  if (!NAME.test(name)) {
    throw new AppContractError(
      'INVALID_PARAMETERS',
      "An account's name is 1 to 255 ASCII letters, digits or signs, without spaces.",
    );
  }
  return { name, scope: sha256(name === LOCAL ? 'gatehouse local account' : `gatehouse account ${name}`) };
}

export async function enroll(db: Database, account: Account): Promise<void> {
  await db
    .insertInto('accounts')
    .values(account)
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}
