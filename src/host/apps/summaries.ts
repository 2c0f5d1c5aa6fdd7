import type { AppCapability } from '../../sdk/contract.js';
import type { JsonValue } from '../../sdk/json.js';
import type { AppState, HostedApp, Risk } from '../app.js';
import type { Caller } from '../caller.js';
import type { Permission } from '../policy.js';
import type { Services } from '../services.js';

export interface AppSummary extends AppState {
  id: string;
  name: string;
  version: string;
  description: string;
  hasPage: boolean;
  hasFrame: boolean;
}

export interface OfferedCapability extends AppCapability {
  permission: Permission;
  risk: Risk;
  outputSchema?: JsonValue;
}

export function summaryOf(app: HostedApp): AppSummary {
  const { id, name, version, description } = app;
  return {
    id,
    name,
    version,
    description,
    hasPage: app.page !== undefined,
    hasFrame: app.frame !== undefined,
    ...(app.status?.() ?? { state: 'ready' }),
  };
}

export async function describedSummaryOf(app: HostedApp, caller: Caller): Promise<AppSummary> {
  return { ...summaryOf(app), description: (await app.describe?.(caller)) ?? app.description };
}

export async function offeredBy(
  { apps, rules, session }: Services,
  app: HostedApp,
  caller: Caller,
): Promise<OfferedCapability[]> {
  const capabilities = [...(await app.capabilities(caller)).values()];
  const decide = await rules.judge(session().scope, app.id, apps.fingerprint(app.id, caller), caller);
  return capabilities.map((capability) => ({
    ...capability.declaration,
    risk: capability.risk,
    outputSchema: capability.original?.outputSchema,
    permission: decide(capability).permission,
  }));
}
