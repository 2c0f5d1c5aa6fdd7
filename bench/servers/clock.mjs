export default {
  id: 'clock',
  name: 'Clock',
  version: '1.0.0',
  description: 'Tells when it was started.',
  capabilities: {
    read: {
      description: "Reads the system's monotonic clock, which all processes share.",
      requiresConfirmation: true,
      run: () => ({ data: { nanoseconds: String(process.hrtime.bigint()) } }),
    },
  },
};
