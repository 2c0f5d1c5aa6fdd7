import * as z from 'zod';
import type { RunResult } from '../../host/index.js';
import { AppContractError, appOutputSchema, messageOf } from '../../sdk/index.js';

const resultShape = z.looseObject({
  appId: z.unknown().optional(),
  status: z.enum(['success', 'processing', 'needs-input', 'needs-approval']).default('success'),
  text: z.string().optional(),
  data: z.unknown().optional(),
  content: z.array(z.looseObject({ type: z.string() })).optional(),
  artifacts: z.array(appOutputSchema).optional(),
  runId: z.string().optional(),
  revision: z.int().positive().optional(),
});

function readResult(returned: unknown): RunResult {
  const { data: result, error } = resultShape.safeParse(returned ?? {});
  if (result) {
    const {
      appId: _appId,
      status,
      text = 'Done.',
      data,
      content,
      artifacts,
      runId,
      revision,
      ...others
    } = result;
    // The call has run, so what it returned beside these is kept rather than refused.
    const all = Object.keys(others).length === 0 ? data : { ...others, data };
    const fields = Object.entries({ status, text, data: all, content, artifacts, runId, revision });
    return Object.fromEntries(fields.filter(([, value]) => value !== undefined)) as RunResult;
  }
  const problem = z.prettifyError(error).replaceAll(/\s+/g, ' ');
  const message = `The app ran, but what it returned is not a result such as { text, data }: ${problem}`;
  throw new AppContractError('PROVIDER_ERROR', message, { disposition: 'unknown_after_dispatch' });
}

/**
 * Runs a module's code. Once that has begun, no error can show that nothing happened: a `not_dispatched`
 * thrown inside it tells of some inner step only.
 */
export async function runModule(run: () => unknown): Promise<RunResult> {
  try {
    return readResult(await run());
  } catch (cause) {
    const disposition = 'provider_reported';
    if (!(cause instanceof AppContractError))
      throw new AppContractError('PROVIDER_ERROR', messageOf(cause), { disposition, cause });
    if (cause.disposition !== 'not_dispatched') throw cause;
    const { code, message, retryable, diagnostic } = cause;
    throw new AppContractError(code, message, { disposition, retryable, diagnostic, cause });
  }
}
