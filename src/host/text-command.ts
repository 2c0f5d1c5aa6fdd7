import { appHelp, readAppCommand } from '../sdk/commands.js';
import { type AppCommandReply, errorReply, throwIfError } from '../sdk/reply.js';
import type { HostParts } from './assemble.js';
import { recordCall } from './audit/call-row.js';
import { type CallOptions, callerIn } from './call-request.js';
import type { Session } from './session.js';
import { BUILTINS } from './tasks/builtins.js';

const BUILTIN_DECLARATIONS = [...BUILTINS.values()].map(({ declaration }) => declaration);

/** Answers a request for help itself, and sends a command down the one call path. */
export async function runTextCommand(
  { calls, services }: HostParts,
  session: Session,
  { appId, input, options }: { appId: string; input: string; options: CallOptions },
): Promise<AppCommandReply | undefined> {
  const startedAt = services.now();
  const caller = callerIn(options);
  let call: { capabilityId: string; parameters: unknown };
  try {
    const app = services.apps.getFor(session, appId, caller);
    const capabilities = [...(await app.capabilities(caller)).values()].map(({ declaration }) => declaration);
    const own = { appId, name: app.name, description: app.description, help: app.help ?? '', capabilities };
    const all = { ...own, capabilities: [...capabilities, ...BUILTIN_DECLARATIONS] };
    const command = readAppCommand(all, input);
    if (command.kind === 'natural') return undefined;
    if (command.kind === 'help') return command.ability ? appHelp(all, command.ability.id) : appHelp(own);
    call = { capabilityId: command.ability.id, parameters: command.values };
  } catch (error) {
    const reply = errorReply(appId, error);
    recordCall(services, session, { caller, appId, capabilityId: '' }, { reply, startedAt });
    throw error;
  }
  return throwIfError(
    await calls.call(session, { ...options, ...call, caller, appId, typed: true, internal: false }),
  );
}
