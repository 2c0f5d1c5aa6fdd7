import { scrypt } from 'node:crypto';
import { promisify } from 'node:util';
import { randomSecret } from '../../platform/index.js';
import { AppContractError, messageOf } from '../../sdk/index.js';
import type { Claims } from '../../store/index.js';

export type KeySource = 'variable' | 'keyring';

const KEYRING_MS = 30_000; // a locked keyring asks its person first
const derive = promisify<string, string, number, Buffer>(scrypt);

function noStorage(problem: string): AppContractError {
  return new AppContractError(
    'CREDENTIAL_STORAGE',
    `Credentials are kept encrypted, with a key from GATEHOUSE_SECRET_KEY or the OS keyring. ${problem}`,
  );
}

/** Where the key of the credential store comes from. There is no fallback to plain text. */
export class Keys {
  readonly #derived = new Map<string, Buffer>();

  constructor(
    private readonly variable: string | undefined,
    private readonly claims: Claims,
  ) {}

  /** The source that new credentials are sealed with. */
  get source(): KeySource {
    return this.variable ? 'variable' : 'keyring';
  }

  /** The variable may be a passphrase, so the key is derived by scrypt. */
  async key(source: KeySource, salt: string, { create }: { create: boolean }): Promise<Buffer> {
    const known = this.#derived.get(source + salt);
    if (known) return known;
    const secret = source === 'variable' ? this.variable : await this.#fromKeyring(create);
    if (!secret) {
      throw noStorage(
        source === 'variable'
          ? 'This one was saved with GATEHOUSE_SECRET_KEY, which is not set here. Set it, or save the credential again.'
          : 'The keyring no longer holds the key. Save the credential again.',
      );
    }
    const key = await derive(secret, salt, 32);
    this.#derived.set(source + salt, key);
    return key;
  }

  async #fromKeyring(create: boolean): Promise<string | undefined> {
    try {
      const { AsyncEntry } = await import('@napi-rs/keyring');
      // Linux's other store, the kernel's, forgets its keys at a restart.
      const entry = new AsyncEntry('gatehouse', 'credential-key', { linux: { store: 'secret-service' } });
      const read = async (): Promise<string | undefined> =>
        (await entry.getPassword(AbortSignal.timeout(KEYRING_MS))) ?? undefined;
      const found = await read();
      if (found || !create) return found;
      return await this.claims.exclusively('keyring', async () => {
        if (!(await read())) await entry.setPassword(randomSecret(), AbortSignal.timeout(KEYRING_MS));
        return read();
      });
    } catch (error) {
      if (error instanceof AppContractError) throw error;
      throw noStorage(
        `The variable is not set, and the keyring cannot be used (${messageOf(error)}). Set the variable to a long random text, or unlock a keyring.`,
      );
    }
  }
}
