import { AppContractError, messageOf, parseJson } from '../sdk/index.js';

export function parseParams(json: string): unknown {
  try {
    return parseJson(json);
  } catch (error) {
    throw new AppContractError('INVALID_PARAMETERS', `--params is not valid JSON: ${messageOf(error)}`);
  }
}
