import { mkdirSync } from 'node:fs';
import { join } from 'node:path';

import { AppContractError, messageOf } from '../sdk/errors.js';
import type { AppImages } from '../sdk/images.js';
import type { JsonObject } from '../sdk/json.js';
import type { Ask, HostedApp, RunContext } from './app.js';
import type { CallControls } from './services.js';

/** An app's defaults, overlaid with `values` and checked. */
export async function configurationOf(app: HostedApp, values: JsonObject): Promise<JsonObject> {
  if (!app.configuration) return {};
  const merged = structuredClone({ ...app.configuration.defaults, ...values });
  try {
    return (await app.checkValues?.(merged)) ?? merged;
  } catch (cause) {
    throw new AppContractError(
      'INVALID_CONFIGURATION',
      `The configuration of ${app.id} is invalid. ${messageOf(cause)}`,
      { cause },
    );
  }
}

interface ContextParts {
  home: string;
  scope: string;
  appId: string;
  controls: CallControls;
  configuration: JsonObject;
  images(): AppImages;
  ask: Ask;
}

/** Each costly member is made only if the app reads it. */
export function createContext({
  home,
  scope,
  appId,
  controls,
  configuration,
  images,
  ask,
}: ContextParts): RunContext {
  return {
    ask,
    home,
    scope,
    configuration,
    task: controls.task,
    progress: controls.progress,
    get signal() {
      return controls.signal;
    },
    get images() {
      return images();
    },
    get dataDir() {
      const folder = join(home, scope, appId, 'data');
      mkdirSync(folder, { recursive: true, mode: 0o700 });
      return folder;
    },
  };
}
