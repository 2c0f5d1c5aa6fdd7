import { createApp, createCapability } from 'gatehouse-mcp';
import {
  type Context,
  configurationSchema,
  deliverInput,
  scanInput,
  showInput,
  updateInput,
} from './inputs.js';

export default createApp({
  id: 'materials',
  name: 'Materials',
  version: '1.0.0',
  description: 'Turns a folder into a tidy, verified copy to hand over. The originals are never changed.',
  help: 'scan a folder into a plan, read it with show, adjust it with update, then deliver it.',
  configuration: { version: 1, schema: configurationSchema, defaults: { roots: [] } },
  capabilities: {
    scan: createCapability({
      description: 'Read a folder into a delivery plan: sort its files, find duplicates. Copies nothing.',
      input: scanInput,
      examples: ['scan folder="~/Work/launch" prefix="acme-"'],
      // So that nobody is asked about a folder that would be refused anyway.
      async prepare(input, context: Context) {
        await (await import('./places.js')).confine(input.folder, context);
        return input;
      },
      run: async (input, context) => (await import('./planning.js')).scan(input, context),
    }),
    show: {
      description: "Page through a plan's files, duplicates or skipped entries, at its latest revision.",
      input: showInput,
      run: async (input, context) => (await import('./show.js')).show(input, context),
    },
    update: {
      description:
        "Change a plan's options and read its folder again. Options that you omit stay as they are.",
      input: updateInput,
      run: async (input, context) => (await import('./planning.js')).update(input, context),
    },
    deliver: createCapability({
      description: "Copy a plan's files into a new folder, with a manifest, once a person approves the list.",
      input: deliverInput,
      requiresConfirmation: true,
      prepare: async (input, context: Context) =>
        (await import('./review.js')).prepareDelivery(input, context),
      run: async (delivery, context) => (await import('./deliver.js')).deliver(delivery, context),
    }),
  },
});
