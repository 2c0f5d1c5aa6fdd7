import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import * as z from 'zod';
import { writeAtomically } from '../../platform/index.js';
import { AppContractError } from '../../sdk/index.js';
import { bytesOf } from '../config-file.js';
import type { Change } from '../save.js';

const editSchema = z.object({
  path: z.array(z.string()),
  before: z.json().optional(),
  after: z.json().optional(),
  madeParent: z.boolean(),
});

const journalSchema = z.array(
  z.object({
    file: z.string(),
    previous: z.object({ backup: z.string(), mode: z.int() }).optional(),
    digest: z.string(),
    mode: z.int(),
    edits: z.array(editSchema),
  }),
);

/** Every write of `setup` that has not been undone, oldest first. */
export class Journal {
  private constructor(
    readonly home: string,
    private readonly file: string,
    readonly changes: Change[],
  ) {}

  static async open(home: string): Promise<Journal> {
    const file = join(home, 'setup-journal.json');
    const bytes = await bytesOf(file);
    try {
      return new Journal(home, file, bytes ? journalSchema.parse(JSON.parse(bytes.toString())) : []);
    } catch (cause) {
      const message = `${file} is damaged. Delete it; the files as they were before setup are in ${join(home, 'backups')}.`;
      throw new AppContractError('INVALID_CONFIGURATION', message, { cause });
    }
  }

  readonly record = (change: Change): Promise<void> => {
    this.changes.push(change);
    return this.#write();
  };

  dropLast(): Promise<void> {
    this.changes.pop();
    return this.#write();
  }

  #write(): Promise<void> {
    return this.changes.length > 0
      ? writeAtomically(this.file, JSON.stringify(this.changes))
      : rm(this.file, { force: true });
  }
}
