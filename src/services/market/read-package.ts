import { on } from 'node:events';
import { buffer } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { crc32 } from 'node:zlib';
import yauzl, { type Entry, type Options, type ZipFile } from 'yauzl';
import { sha256 } from '../../platform/index.js';
import {
  AppContractError,
  type AppPackage,
  invalidPackage,
  MAX_PACKAGE_BYTES,
  MAX_PACKAGE_FILES,
  messageOf,
  PACKAGE_MANIFEST,
  safeAppPath,
  unsafePath,
} from '../../sdk/index.js';
import { readDeclaration } from './declaration.js';
import type { PackageFiles } from './payload.js';

const MAX_MANIFEST_BYTES = 1024 * 1024;
const MAX_ENTRIES = 4 * MAX_PACKAGE_FILES; // some tools add an entry for each folder
const [KIND, PLAIN_FILE, FOLDER] = [0o170000, 0o100000, 0o040000];

export const MAX_ARCHIVE_BYTES = MAX_PACKAGE_BYTES + 2 * MAX_MANIFEST_BYTES;

interface ReadPackage {
  declared: AppPackage;
  files: PackageFiles;
  sha256: string;
}

async function entriesOf(zip: ZipFile): Promise<Map<string, Entry>> {
  if (zip.entryCount > MAX_ENTRIES)
    throw invalidPackage(`A package is limited to ${MAX_PACKAGE_FILES} files.`);
  const entries = new Map<string, Entry>();
  const found = on(zip, 'entry', { close: ['end'] }) as AsyncIterable<[Entry]>;
  zip.readEntry();
  for await (const [entry] of found) {
    const path = entry.fileName.replace(/\/$/, '');
    if (!safeAppPath(path)) throw unsafePath(path);
    if (![0, PLAIN_FILE, FOLDER].includes((entry.externalFileAttributes >>> 16) & KIND))
      throw invalidPackage(`"${path}" is a link or a device, and a package may hold only files.`);
    if (entries.has(path)) throw invalidPackage(`The package holds "${path}" twice.`);
    if (path === entry.fileName) entries.set(path, entry);
    zip.readEntry();
  }
  return entries;
}

/** Nothing is unpacked before its size is known to be allowed, and the library stops at a byte more than that. */
async function unpack(archive: Buffer): Promise<Omit<ReadPackage, 'sha256'>> {
  const zip = await promisify<Buffer, Options, ZipFile>(yauzl.fromBuffer)(archive, {
    strictFileNames: true,
    validateEntrySizes: true,
    autoClose: false,
    lazyEntries: true, // otherwise the first entry's error comes before anyone listens, and ends the process
  });
  const read = async (entry: Entry): Promise<Buffer> =>
    buffer(await promisify<Entry, NodeJS.ReadableStream>(zip.openReadStream).call(zip, entry)).catch(
      (error) => {
        if (!/too many bytes/.test(messageOf(error))) throw error;
        throw invalidPackage(
          `"${entry.fileName}" unpacks to more than the ${entry.uncompressedSize} bytes that it claims, as a zip bomb does. Tell whoever made the package.`,
        );
      },
    );
  const entries = await entriesOf(zip);
  const manifest = entries.get(PACKAGE_MANIFEST);
  if (!manifest || manifest.uncompressedSize > MAX_MANIFEST_BYTES)
    throw invalidPackage(
      `A package needs a ${PACKAGE_MANIFEST} of at most 1 MiB at its root. Make it with "gatehouse app pack".`,
    );
  const text = await read(manifest);
  // The files have their hashes, but nothing else would tell that the declaration was damaged.
  if (crc32(text) !== manifest.crc32) throw new Error(`its ${PACKAGE_MANIFEST} is damaged`);
  const declared = readDeclaration(JSON.parse(new TextDecoder('utf-8', { fatal: true }).decode(text)));
  const undeclared = [...entries.keys()].find(
    (path) => path !== PACKAGE_MANIFEST && !Object.hasOwn(declared.files, path),
  );
  if (undeclared)
    throw invalidPackage(
      `The package holds "${undeclared}", which it does not declare. Make it with "gatehouse app pack".`,
    );
  const files = new Map<string, Buffer>();
  for (const [path, { bytes, sha256: hash }] of Object.entries(declared.files)) {
    const entry = entries.get(path);
    const content = entry?.uncompressedSize === bytes && (await read(entry));
    if (!content || sha256(content) !== hash)
      throw invalidPackage(
        `"${path}" is missing from the package, or has another size or SHA-256 than declared. Get the package again.`,
      );
    files.set(path, content);
  }
  return { declared, files };
}

/** Reads a `.spkg` in memory, and checks its declaration and every byte of its files. */
export async function readPackage(archive: Buffer): Promise<ReadPackage> {
  if (archive.length > MAX_ARCHIVE_BYTES) throw invalidPackage('A package is limited to 32 MiB.');
  try {
    return { ...(await unpack(archive)), sha256: sha256(archive) };
  } catch (error) {
    throw error instanceof AppContractError
      ? error
      : invalidPackage(`This is not a whole, well-formed package: ${messageOf(error)}. Get it again.`);
  }
}
