import { createPrivateKey, createPublicKey, generateKeyPairSync, type KeyObject, sign } from 'node:crypto';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Key, Signature } from '@tufjs/models';
import { sha256 } from '../../platform/index.js';
import { AppContractError, codeOf } from '../../sdk/index.js';

export const SIGNING_ROLES = ['root', 'targets', 'snapshot', 'timestamp'] as const;
export type SigningRole = (typeof SIGNING_ROLES)[number];

interface Signer {
  key: Key;
  sign(data: Buffer): Signature;
}

function signerOf(privateKey: KeyObject): Signer {
  const raw = Buffer.from(String(createPublicKey(privateKey).export({ format: 'jwk' }).x), 'base64url');
  const keyval = { public: raw.toString('hex') };
  const keyID = sha256(JSON.stringify({ keytype: 'ed25519', keyval, scheme: 'ed25519' }));
  return {
    key: new Key({ keyID, keyType: 'ed25519', scheme: 'ed25519', keyVal: keyval }),
    sign: (data) => new Signature({ keyID, sig: sign(null, data, privateKey).toString('hex') }),
  };
}

export async function readSigner(folder: string, role: SigningRole): Promise<Signer> {
  const file = join(folder, `${role}.pem`);
  try {
    return signerOf(createPrivateKey(await readFile(file)));
  } catch (cause) {
    throw new AppContractError(
      'INVALID_MARKET',
      `${file} is missing, or is not a private key. Give --keys the folder that "market init" filled.`,
      { cause },
    );
  }
}

/** A key that is there already is used, and never replaced. */
export async function ensureSigner(folder: string, role: SigningRole): Promise<Signer> {
  await mkdir(folder, { recursive: true, mode: 0o700 });
  const pem = generateKeyPairSync('ed25519').privateKey.export({ format: 'pem', type: 'pkcs8' });
  await writeFile(join(folder, `${role}.pem`), pem, { flag: 'wx', mode: 0o600 }).catch(
    (error) => codeOf(error) === 'EEXIST' || Promise.reject(error),
  );
  return readSigner(folder, role);
}
