import { describeRequest, RUNNER_NOTES, whyItWaitsAgain } from '../../bridge/request-text.js';
import type { ApprovalSummary } from '../../host/approvals/requests.js';
import type { Remember } from '../../host/rules/remember.js';
import { AppContractError } from '../../sdk/errors.js';
import { TERMINAL_APPROVER } from '../approver.js';
import { EXIT_FAILED, EXIT_UNFINISHED, type Run } from '../command.js';
import { type Gateway, withGateway } from '../gateway.js';
import { stopSignal } from '../lifetime.js';
import { print } from '../output.js';
import { Prompt } from '../prompt.js';
import { exitCodeOf, printReply } from '../replies.js';

const WAIT_MS = 60_000;
const GLANCE_MS = 2000; // in a queue of requests, a slow call must not keep the next one waiting

const REMEMBER: Record<Remember, { key: string; meaning: string }> = {
  'capability-15m': { key: '15', meaning: 'allow this capability for 15 minutes, for this caller' },
  'app-15m': { key: 'app', meaning: 'allow the whole app for 15 minutes, for this caller' },
  always: { key: 'always', meaning: 'allow this capability for good' },
};

interface Desk extends Gateway {
  prompt: Prompt;
  signal: AbortSignal;
}

async function followCall({ host, signal }: Desk, id: string, toTheEnd: boolean): Promise<number> {
  for (;;) {
    const { reply, status, runner, waitsAgain } = await host.approvals.outcome(id, {
      ms: toTheEnd ? WAIT_MS : GLANCE_MS,
      signal,
    });
    if (status === 'needs-approval' && waitsAgain) print(whyItWaitsAgain(waitsAgain));
    else if (status !== 'queued' && status !== 'running') printReply(reply);
    else if (runner === 'none') print(String(RUNNER_NOTES.none));
    else if (toTheEnd && !signal.aborted) continue;
    else
      print(
        status === 'running'
          ? 'It is running.'
          : "It starts after its caller's earlier calls, once its process answers. If it is gone, this command runs the call within 10 s.",
      );
    return exitCodeOf(reply);
  }
}

async function review(desk: Desk, id: string, toTheEnd: boolean): Promise<number> {
  const { host, prompt } = desk;
  // With the app loaded, this process can run the call if its owner is gone.
  await desk.load((await host.approvals.get(id)).appId);
  const request = await host.approvals.get(id);
  print(describeRequest(request));
  const choices = request.remember.map((choice) => `  ${REMEMBER[choice].key}: ${REMEMBER[choice].meaning}`);
  if (choices.length > 0) print(['', 'To approve and remember:', ...choices].join('\n'));
  const answer =
    (await prompt.ask('Approve? [y]es, [n]o, or Enter to leave it waiting: '))?.toLowerCase() ?? '';
  const remember = request.remember.find((choice) => REMEMBER[choice].key === answer);
  const decision = { digest: request.digest, approver: TERMINAL_APPROVER };
  if (answer === 'y' || answer === 'yes' || remember) {
    await host.approvals.decide(id, { ...decision, decision: 'approve', remember });
    print('Approved.');
    return followCall(desk, id, toTheEnd);
  }
  if (answer === 'n' || answer === 'no') {
    const reason = await prompt.ask('Reason for the agent (optional): ');
    await host.approvals.decide(id, { ...decision, decision: 'deny', reason });
    print('Denied.');
    return EXIT_FAILED;
  }
  print('Left waiting.');
  return EXIT_UNFINISHED;
}

async function reviewInTurn(desk: Desk): Promise<undefined> {
  const { host, prompt, signal, log } = desk;
  const seen = new Set<string>();
  const isNew = ({ digest }: ApprovalSummary): boolean => !seen.has(digest);
  print('Waiting for requests. Ctrl-C stops.');
  while (!prompt.ended) {
    const next = (await host.approvals.next(seen, { ms: GLANCE_MS, signal })).find(isNew);
    if (!next) continue;
    seen.add(next.digest);
    try {
      await review(desk, next.id, false);
    } catch (error) {
      if (!(error instanceof AppContractError) || error.code !== 'STALE_PLAN') throw error;
      log(error.message); // somebody else was quicker
    }
  }
}

export const run: Run = async ({ args: [id], options }) => {
  const signal = stopSignal();
  const prompt = new Prompt('Approving', signal);
  try {
    return await withGateway(options, (gateway) => {
      const desk = { ...gateway, prompt, signal };
      return id ? review(desk, id, true) : reviewInTurn(desk);
    });
  } finally {
    prompt.close();
  }
};
