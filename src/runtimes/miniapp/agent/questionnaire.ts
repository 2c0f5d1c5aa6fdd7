import type { CreateElicitationResponse, ElicitationContentValue } from '@agentclientprotocol/sdk';
import * as z from 'zod';
import type {
  MiniAppAgentPendingQuestion,
  MiniAppAgentQuestionAnswer,
  MiniAppAgentQuestionStep,
} from '../../../sdk/index.js';
import { invalidArguments } from '../errors.js';
import type { PendingElicitation } from './prompt.js';

export const QUESTION_LIFE_MS = 60 * 60_000; // the agent holds its prompt open meanwhile

const words = z.string().nullish();
const bound = z.number().nullish();
const titled = z.array(z.object({ const: z.string(), title: z.string(), description: words })).nullish();
const choices = z.object({ enum: z.array(z.string()).nullish(), oneOf: titled, anyOf: titled });
const fieldShape = choices.extend({
  type: z.enum(['string', 'number', 'integer', 'boolean', 'array']),
  title: words,
  description: words,
  items: choices.optional(),
  minimum: bound,
  maximum: bound,
  minLength: bound,
  maxLength: bound,
  minItems: bound,
  maxItems: bound,
});
const formShape = z.object({
  mode: z.literal('form'),
  message: z.string(),
  requestedSchema: z.object({
    properties: z.record(z.string(), fieldShape).default({}),
    required: z.array(z.string()).nullish(),
  }),
});

type Field = z.infer<typeof fieldShape>;
type Form = z.infer<typeof formShape>;

const YES_OR_NO = [
  { id: 'true', label: 'Yes' },
  { id: 'false', label: 'No' },
];

function optionsOf(field: Field): MiniAppAgentQuestionStep['options'] {
  if (field.type === 'boolean') return YES_OR_NO;
  const { enum: plain, oneOf, anyOf } = field.items ?? field;
  const described = (oneOf ?? anyOf)?.map((option) => ({
    id: option.const,
    label: option.title,
    description: option.description ?? undefined,
  }));
  return described ?? plain?.map((id) => ({ id, label: id })) ?? [];
}

function stepOf(id: string, field: Field, fallback: string): MiniAppAgentQuestionStep {
  const options = optionsOf(field);
  return {
    id,
    header: field.title ?? undefined,
    question: field.description ?? fallback,
    selectionMode: field.type === 'array' ? 'multiple' : 'single',
    options,
    allowOther: options.length === 0,
  };
}

function answeredValue(field: Field, answer: MiniAppAgentQuestionAnswer): ElicitationContentValue {
  const { stepId, selectedOptionIds, selectedOther, otherText = '' } = answer;
  const demand = (holds: boolean, what: string): void => {
    if (!holds) throw invalidArguments(`The step "${stepId}" takes ${what}. Answer again.`);
  };
  const demandRange = (size: number, what: string, least?: number | null, most?: number | null): void => {
    demand(size >= (least ?? size), `${what} of at least ${least}`);
    demand(size <= (most ?? size), `${what} of at most ${most}`);
  };
  const offered = optionsOf(field).map(({ id }) => id);
  const given = offered.length > 0 ? [...new Set(selectedOptionIds)] : [otherText];
  if (offered.length > 0)
    demand(!selectedOther && given.every((id) => offered.includes(id)), 'only its own options');
  else demand(selectedOptionIds.length === 0, 'text in otherText');
  if (field.type === 'array') {
    demandRange(given.length, 'a selection', field.minItems, field.maxItems);
    return given;
  }
  const [value = ''] = given;
  demand(given.length === 1, 'one option');
  if (field.type === 'boolean') return value === 'true';
  if (field.type === 'string') {
    demandRange([...value].length, 'a length', field.minLength, field.maxLength);
    return value;
  }
  const number = value.trim() ? Number(value) : Number.NaN;
  demand(Number.isFinite(number), 'a number');
  demand(field.type === 'number' || Number.isSafeInteger(number), 'a whole number');
  demandRange(number, 'a number', field.minimum, field.maximum);
  return number;
}

const isBlank = ({ skipped, selectedOptionIds, selectedOther }: MiniAppAgentQuestionAnswer): boolean =>
  skipped === true || (selectedOptionIds.length === 0 && !selectedOther);

/** An ACP form, put as a questionnaire with a step for each field. */
export class Questionnaire {
  readonly pending: MiniAppAgentPendingQuestion;
  readonly #fields: Map<string, Field>;
  readonly #required: string[];
  /** A form without fields asks for a yes or a no. */
  readonly #isConfirmation: boolean;

  /** Undefined for what a questionnaire cannot express, such as a URL to open. */
  static from(ask: PendingElicitation): Questionnaire | undefined {
    const form = formShape.safeParse(ask.request);
    return form.success ? new Questionnaire(ask, form.data) : undefined;
  }

  private constructor(
    readonly ask: PendingElicitation,
    { message, requestedSchema }: Form,
  ) {
    const fields = Object.entries(requestedSchema.properties);
    this.#isConfirmation = fields.length === 0;
    this.#fields = new Map(this.#isConfirmation ? [['confirm', { type: 'boolean' }]] : fields);
    this.#required = requestedSchema.required ?? [];
    const steps = [...this.#fields].map(([id, field]) =>
      stepOf(id, field, fields.length > 1 ? (field.title ?? id) : message),
    );
    this.pending = {
      requestId: ask.id,
      mode: 'questionnaire',
      request: {
        schemaVersion: 2,
        id: ask.id,
        title: message,
        steps,
        expiresAt: Date.now() + QUESTION_LIFE_MS,
      },
    };
  }

  /** Throws if the answers do not fit. To skip every step is to decline. */
  responseTo(answers: MiniAppAgentQuestionAnswer[]): CreateElicitationResponse {
    const content = new Map<string, ElicitationContentValue>();
    for (const answer of answers) {
      const field = this.#fields.get(answer.stepId);
      if (!field || content.has(answer.stepId))
        throw invalidArguments(
          `Give one answer for each of the steps ${[...this.#fields.keys()].join(', ')}.`,
        );
      if (!isBlank(answer)) content.set(answer.stepId, answeredValue(field, answer));
    }
    if (this.#isConfirmation && content.get('confirm')) return { action: 'accept', content: {} };
    if (this.#isConfirmation || content.size === 0) return { action: 'decline' };
    const missing = this.#required.find((id) => !content.has(id));
    if (missing)
      throw invalidArguments(`The step "${missing}" needs an answer. To decline, skip every step.`);
    return { action: 'accept', content: Object.fromEntries(content) };
  }
}
