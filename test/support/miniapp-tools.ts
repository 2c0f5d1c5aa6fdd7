import { miniAppSandbox, servedProbe } from './miniapp.js';
import { fixture } from './sandbox.js';
import { withTimeLimits } from './time-limits.js';
import { linesOf } from './upstreams.js';

export const upstream = (name, extra = {}) => ({
  command: process.execPath,
  args: [fixture('miniapp-upstream.mjs'), name],
  ...extra,
});

/** `probe`, beside the server `up` and the connector `notion`. Their tool `gated` asks, and `banned` is denied. */
export async function toolProbe({ app = {}, config = {}, env = {} } = {}) {
  const box = withTimeLimits(
    miniAppSandbox(
      { toolAccess: ['call'], hostConnectorAccess: { providers: ['notion'] }, ...app },
      {
        ...config,
        mcpServers: {
          up: upstream('up'),
          wiki: upstream('wiki', { connector: 'notion' }),
          ...config.mcpServers,
        },
        rules: {
          '*/give': 'allow',
          '*/plain': 'allow',
          '*/fleeting': 'allow',
          '*/banned': 'deny',
          ...config.rules,
        },
      },
      env,
    ),
  );
  const probe = await servedProbe(box);
  return {
    ...probe,
    calls: () => linesOf(box, 'calls'),
    /** The references of a new list, by tool name. */
    async refs() {
      const { tools } = await probe.value(({ context }) => context.hostConnector.list());
      return Object.fromEntries(tools.map(({ name, toolRef }) => [name, toolRef]));
    },
    callRef: (ref, input = {}) =>
      probe.run(({ context, input }) => context.hostConnector.call(input.ref, input.input), { ref, input }),
  };
}
