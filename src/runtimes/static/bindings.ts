import * as z from 'zod';
import type { Capability } from '../../host/index.js';
import { digestOf, validateWithTimeout } from '../../platform/index.js';
import { type AppCapability, assertShape, withJavaScriptNumbers } from '../../sdk/index.js';
import { type Contents, readNamed } from './contents.js';

type Behaviour = Pick<Capability, 'risk' | 'prepare' | 'run'>;

const withResources = z.looseObject({
  prompt: z.string(),
  resources: z.array(z.string()).max(16).default([]),
});

function echo({ requiresConfirmation }: AppCapability): Behaviour {
  return {
    risk: requiresConfirmation ? 'confirm' : 'plain',
    prepare: async (payload) => ({ payload }),
    run: async ({ payload: { text = '' } }) => ({
      status: 'success',
      text: typeof text === 'string' ? text : JSON.stringify(text),
    }),
  };
}

/** The texts that `resources` names go into the prompt, where the approver reads them, and the task records which they were. */
function generate(images: Capability, contents: Contents): Behaviour {
  return {
    risk: images.risk,
    run: images.run,
    async prepare(parameters, context, caller) {
      assertShape(withResources, parameters, 'INVALID_PARAMETERS', 'The parameters are invalid');
      const { resources, prompt, ...request } = withResources.parse(parameters);
      const used = await Promise.all(resources.map((name) => readNamed(contents, name)));
      const whole = [prompt, ...used.map(({ text }) => text.trim())].join('\n\n');
      // The app's author chooses its configuration's defaults, so no `roots` in it may open a folder.
      const rootless = Object.create(context, { configuration: { value: {} } });
      const prepared = await images.prepare({ ...(request as object), prompt: whole }, rootless, caller);
      const resourceSnapshots = used.map(({ snapshot }) => snapshot);
      return used.length > 0
        ? { ...prepared, payload: { ...prepared.payload, resourceSnapshots }, resourceSnapshots }
        : prepared;
    },
  };
}

/** Each capability is one of the host's own, under the app's name and schema. None runs code of the package. */
export function capabilitiesOf(
  contents: Contents,
  sha256: string,
  bindImages: (declared: AppCapability) => Capability,
): Map<string, Capability> {
  const { app, bindings } = contents.declared;
  return new Map(
    app.invocation.capabilities.map((declaration): [string, Capability] => {
      const { id, inputSchema } = declaration;
      const { risk, prepare, run } =
        bindings[id] === 'text.echo' ? echo(declaration) : generate(bindImages(declaration), contents);
      const checked: Capability['prepare'] = async (given, ...rest) => {
        const parameters = withJavaScriptNumbers(given, 'The parameters');
        validateWithTimeout(inputSchema, parameters);
        return prepare(parameters, ...rest);
      };
      return [id, { declaration, risk, definition: digestOf([sha256, id]), prepare: checked, run }];
    }),
  );
}
