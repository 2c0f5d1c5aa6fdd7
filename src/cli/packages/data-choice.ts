import { isTerminal, Prompt, print } from '../../platform/index.js';
import { AppContractError, visibleLine } from '../../sdk/index.js';
import type { ChooseData, DataChoice } from '../../services/packages/index.js';

const isChoice = (text: string | undefined): text is DataChoice => text === 'keep' || text === 'delete';

/** Only a whole word counts, so that a "y" out of habit neither gives data away nor deletes it. */
async function ask(): Promise<string | undefined> {
  if (!isTerminal()) return undefined;
  const prompt = new Prompt('Consent', new AbortController().signal);
  const question =
    'Type "keep" to give it to this package, "delete" to delete it for good, or nothing to stop: ';
  return (await prompt.ask(question).finally(() => prompt.close()))?.toLowerCase();
}

/** Takes the choice on data from another source from `--data`, or else from the person at the terminal. */
export function dataChooser(option: string | undefined): ChooseData {
  if (option !== undefined && !isChoice(option))
    throw new AppContractError('INVALID_PARAMETERS', '--data takes keep or delete.');
  return async ({ data, from, to }) => {
    const lines = [
      `This id has data from another source: ${data}.`,
      `  The data is from ${from}.`,
      `  This package is from ${to}.`,
    ];
    print(lines.map(visibleLine).join('\n'));
    const choice = option ?? (await ask());
    if (isChoice(choice)) return choice;
    throw new AppContractError(
      'PERMISSION_REQUIRED',
      'The package would get data from another source, and nothing was changed. Add --data keep to give it that data, or --data delete to delete the data for good.',
    );
  };
}
