import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Caller, Execution, HostedApp, RunContext, Session } from '../../host/index.js';
import type { Secrets } from '../../platform/index.js';
import type { AppImages } from '../../sdk/index.js';
import { type Placement, wouldSplit } from '../../store/index.js';
import type { Configurations } from '../configuration/index.js';

interface Dependencies {
  home: string;
  configurations: Configurations;
  placement: Placement;
  secrets: Secrets;
  imagesFor(app: HostedApp, session: Session, caller: Caller): AppImages;
}

/** What an app's code gets for one call. Each costly member is made only if the app reads it. */
export async function createContext(
  { home, configurations, placement, secrets, imagesFor }: Dependencies,
  app: HostedApp,
  execution: Execution,
  ask: RunContext['ask'],
): Promise<RunContext> {
  const { session, caller, task } = execution;
  return {
    home,
    scope: session.scope,
    caller,
    task,
    ask,
    configuration: await configurations.effective(session, app),
    credential: (slot) => configurations.credential(session, app, slot),
    progress: (progress) => execution.progress(secrets.credentials.redactAll(progress)),
    get signal() {
      return execution.signal;
    },
    get traceparent() {
      return execution.traceparent;
    },
    get images() {
      return imagesFor(app, session, caller);
    },
    get dataDir() {
      if (placement.separateHomes)
        throw wouldSplit(
          `${app.id} uses its dataDir, a folder in the home`,
          'Have it keep its data elsewhere',
        );
      const folder = join(home, session.scope, app.id, 'data');
      mkdirSync(folder, { recursive: true, mode: 0o700 });
      return folder;
    },
  };
}
