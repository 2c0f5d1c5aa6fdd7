import { existsSync } from 'node:fs';
import { readdir, readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { sha256, writeAtomically } from '../../platform/index.js';
import { AppContractError, messageOf } from '../../sdk/index.js';
import { assertSameBucket, type Placement, probe, recordedPlacement } from '../placement/index.js';
import type { Store } from '../store.js';
import type { StoredFile } from './names.js';
import { UploadQueue } from './upload-queue.js';

export function ifIntact(file: StoredFile, content: Buffer | undefined): Buffer | undefined {
  return content && sha256(content) === file.sha256 ? content : undefined;
}

export async function readInHome(home: string, file: StoredFile): Promise<Buffer | undefined> {
  return ifIntact(file, await readFile(join(home, file.key)).catch(() => undefined));
}

/** Images and package archives. With a bucket, the originals are there, and the home is a cache. */
export class Files {
  readonly #uploads: UploadQueue;

  constructor(
    private readonly home: string,
    readonly placement: Placement,
    private readonly store: Store,
    closing: AbortSignal,
    private readonly log: (message: string) => void,
  ) {
    this.#uploads = new UploadQueue(store, placement.bucket, closing, log);
  }

  path(key: string): string {
    return join(this.home, key);
  }

  /** Empty for a file that is only in the bucket. */
  pathIfHere(key: string): string {
    return !this.placement.bucket || existsSync(this.path(key)) ? this.path(key) : '';
  }

  /** Throws unless the bucket, if there is one, would take a file now. */
  async check(): Promise<void> {
    if (this.placement.bucket) await probe(this.placement.bucket);
  }

  /** A bucket that refuses is a mistake in the config. One that is unreachable must not keep other calls from being served. */
  async open(): Promise<void> {
    await this.check().catch((error) => {
      if (!(error instanceof AppContractError && error.retryable)) throw error;
      this.log(error.message);
    });
  }

  /** Starts retrying the uploads that failed in any process. */
  keepSending(): void {
    this.#uploads.keepSending();
  }

  async write(key: string, content: Buffer): Promise<void> {
    await this.#send(key, content);
    await writeAtomically(this.path(key), content);
  }

  /** For what cannot be made again. If the bucket does not take it, it waits in the store, and this gives the reason. */
  async writeIrreplaceable(key: string, content: Buffer): Promise<string | undefined> {
    await writeAtomically(this.path(key), content).catch((error) => {
      if (!this.placement.bucket) throw error;
      this.log(messageOf(error));
    });
    try {
      await this.#send(key, content);
      return undefined;
    } catch (error) {
      await this.#uploads.add(key, content);
      return messageOf(error);
    }
  }

  /** Afterwards the file is in the home too. Nothing, if it is missing or was changed in every place. */
  async read(file: StoredFile): Promise<Buffer | undefined> {
    const cached = await readInHome(this.home, file);
    if (cached) return cached;
    // In this order, since a file leaves the store only once the bucket has it.
    const content =
      ifIntact(file, await this.#uploads.get(file.key)) ??
      ifIntact(file, await this.placement.bucket?.get(file.key));
    if (content)
      await writeAtomically(this.path(file.key), content).catch((error) => this.log(messageOf(error)));
    return content;
  }

  /** Where a person must put a file back. */
  origin(key: string): string {
    return this.placement.bucket ? this.placement.bucket.address + key : this.path(key);
  }

  /** What cannot be removed now does no harm, and is tried again at the next sweep. */
  async sweep(folder: string, kept: string[]): Promise<void> {
    const { bucket } = this.placement;
    const unused = (names: string[]): string[] =>
      names.map((name) => folder + name).filter((key) => !kept.includes(key));
    for (const key of unused(await readdir(this.path(folder)).catch(() => [])))
      await rm(this.path(key), { force: true }).catch(() => undefined);
    if (!bucket) return;
    try {
      for (const key of unused(await bucket.list(folder))) await bucket.delete(key);
    } catch (error) {
      this.log(`Unused packages stay in the bucket for now. ${messageOf(error)}`);
    }
  }

  /** The files may have been moved since this process started. */
  async #send(key: string, content: Buffer): Promise<void> {
    assertSameBucket(await this.store.read(recordedPlacement), this.placement);
    await this.placement.bucket?.put(key, content);
  }
}
