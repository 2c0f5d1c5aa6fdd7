import { isTerminal, Prompt, print } from '../../platform/index.js';
import { visible } from '../../sdk/index.js';

/** Puts an optional step to the person. `--yes` does not answer one that is `personOnly`. */
export type Offer = (question: string, options?: { personOnly: boolean }) => Promise<boolean>;

/** `--yes` takes the offers. Otherwise only a person at a terminal takes one. */
export async function withOffers<T>(
  { yes }: { yes?: boolean },
  work: (offer: Offer) => Promise<T>,
): Promise<T> {
  const prompt = isTerminal() ? new Prompt('A question', new AbortController().signal) : undefined;
  const offer: Offer = async (question, options) => {
    const taken = Boolean(yes) && !options?.personOnly;
    if (prompt && !taken) return /^y(?:es)?$/i.test((await prompt.ask(`${visible(question)} [y/N] `)) ?? '');
    const declined = `No: answer at a terminal${options?.personOnly ? '' : ', or add --yes'}.`;
    print(`${question} ${taken ? 'Yes.' : declined}`);
    return taken;
  };
  try {
    return await work(offer);
  } finally {
    prompt?.close();
  }
}
