import type { SessionConfigOption } from '@agentclientprotocol/sdk';
import type { MiniAppAgentModelSelection, MiniAppAgentModels } from '../../../sdk/index.js';
import { invalidArguments } from '../errors.js';
import type { AgentSession } from './agent-connection.js';
import type { ModelInput } from './inputs.js';

interface Selector {
  id: string;
  current: string;
  choices: { value: string; name: string }[];
}

/** Apps expect a model, so this stands in where an agent names none. */
const DEFAULT_MODEL: Selector = {
  id: '',
  current: 'default',
  choices: [{ value: 'default', name: 'Default' }],
};

function selector(options: SessionConfigOption[], category: 'model' | 'thought_level'): Selector | undefined {
  const option = options.find((candidate) => candidate.category === category);
  if (option?.type !== 'select') return undefined;
  const choices = option.options.flatMap((choice) => ('group' in choice ? choice.options : [choice]));
  return { id: option.id, current: option.currentValue, choices };
}

function currentModel(providerId: string, options: SessionConfigOption[]): MiniAppAgentModelSelection {
  const effort = selector(options, 'thought_level')?.current;
  return {
    providerId,
    modelId: (selector(options, 'model') ?? DEFAULT_MODEL).current,
    ...(effort && { thinking: { effort } }),
  };
}

export const modelOf = ({ connection, options }: AgentSession): MiniAppAgentModelSelection =>
  currentModel(connection.entry.name, options);

/** An agent reports the efforts of its current model only. */
export function listModels(providerId: string, options: SessionConfigOption[]): MiniAppAgentModels {
  const { choices, current } = selector(options, 'model') ?? DEFAULT_MODEL;
  const efforts = selector(options, 'thought_level');
  const thinking = efforts && {
    efforts: efforts.choices.map(({ value }) => value),
    default: efforts.current,
  };
  return {
    models: choices.map(({ value, name }) => ({
      providerId,
      modelId: value,
      displayName: name,
      ...(value === current && { thinking }),
    })),
    default: currentModel(providerId, options),
  };
}

/** A choice that is refused leaves the session as it was. */
export async function selectModel(session: AgentSession, model: ModelInput): Promise<void> {
  const before = modelOf(session);
  try {
    await switchTo(session, model);
  } catch (error) {
    // A model's efforts are known only once it is chosen, so the model may have changed by now.
    await switchTo(session, before).catch(() => undefined); // each turn names the model that it ran on
    throw error;
  }
}

async function switchTo(session: AgentSession, model: ModelInput): Promise<void> {
  const { name } = session.connection.entry;
  async function choose(what: string, from: Selector | undefined, value: string): Promise<void> {
    if (value === from?.current) return;
    const offered = from?.choices.map((choice) => choice.value) ?? [];
    if (!from || !offered.includes(value))
      throw invalidArguments(
        `${name} does not offer that ${what}. It offers: ${offered.join(', ') || 'none'}.`,
      );
    await session.connection.configure(session, from.id, value);
  }
  if (model.providerId !== name)
    throw invalidArguments(`This conversation is with ${name}, so its models have that providerId.`);
  await choose('model', selector(session.options, 'model') ?? DEFAULT_MODEL, model.modelId);
  if (model.thinking?.effort)
    await choose('effort', selector(session.options, 'thought_level'), model.thinking.effort);
}
