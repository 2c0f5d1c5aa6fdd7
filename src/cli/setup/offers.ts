import { visible } from '../../sdk/visible.js';
import { isTerminal, print } from '../output.js';
import { Prompt } from '../prompt.js';

/** Puts an optional step to the person. */
export type Offer = (question: string) => Promise<boolean>;

/** `--yes` takes every offer. Otherwise only a person at a terminal takes one. */
export async function withOffers<T>(
  { yes }: { yes?: boolean },
  work: (offer: Offer) => Promise<T>,
): Promise<T> {
  if (yes || !isTerminal()) {
    return work(async (question) => {
      print(`${question} ${yes ? 'Yes.' : 'No: answer at a terminal, or add --yes.'}`);
      return Boolean(yes);
    });
  }
  const prompt = new Prompt('A question', new AbortController().signal);
  try {
    return await work(async (question) =>
      /^y(?:es)?$/i.test((await prompt.ask(`${visible(question)} [y/N] `)) ?? ''),
    );
  } finally {
    prompt.close();
  }
}
