import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { HostedApp, RunContext } from './app.js';
import type { HostParts } from './assemble.js';
import type { Caller } from './caller.js';
import { assertNoLocalPaths, wouldSplit } from './files/one-machine.js';
import { appImages } from './images/app-images.js';
import type { CallControls } from './services.js';
import type { Session } from './session.js';

/** What an app's code gets for one call. Each costly member is made only if the app reads it. */
export async function createContext(
  parts: HostParts,
  app: HostedApp,
  session: Session,
  caller: Caller,
  controls: CallControls,
): Promise<RunContext> {
  const { home, configurations, services, files } = parts;
  const configuration = await configurations.effective(session, app);
  assertNoLocalPaths(files.placement, app, configuration);
  return {
    home,
    scope: session.scope,
    caller,
    task: controls.task,
    configuration,
    credential: (slot) => configurations.credential(session, app, slot),
    progress: (progress) => controls.progress(services.secrets.credentials.redactAll(progress)),
    ask: (question) => services.attendants.ask(controls.task.id, question),
    get signal() {
      return controls.signal;
    },
    get traceparent() {
      return controls.traceparent;
    },
    get images() {
      return appImages(parts, app, session, caller);
    },
    get dataDir() {
      if (files.placement.separateHomes)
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
