export const capability = (id, properties = {}, extra = {}) => ({
  id,
  name: id,
  aliases: [],
  description: `Does ${id}.`,
  inputSchema: { type: 'object', additionalProperties: false, required: Object.keys(properties), properties },
  examples: [],
  permissions: [],
  requiresTask: false,
  requiresConfirmation: false,
  ...extra,
});

export function registrationOf(capabilities, id = 'demo') {
  const identity = { name: 'Demo', version: '0.1.0' };
  return {
    manifest: {
      id,
      ...identity,
      sdkRange: '>=0.0.1 <1.0.0',
      aiRuntime: 'none',
      permissions: [],
      ui: { entry: 'main' },
    },
    invocation: {
      contractVersion: 1,
      appId: id,
      ...identity,
      description: 'A demo.',
      uiEntry: 'main',
      help: 'Try it.',
      capabilities,
    },
  };
}

export function thrownBy(action) {
  try {
    action();
  } catch (error) {
    return error;
  }
  throw new Error('Nothing was thrown.');
}
