import { AppContractError } from '../../sdk/index.js';
import { DEFAULT_DAYS, type Place } from '../../services/market/index.js';

export interface PlaceOptions {
  keys?: string;
  days?: string;
}

export function placeOf(folder: string, { keys, days = String(DEFAULT_DAYS) }: PlaceOptions): Place {
  if (!keys)
    throw new AppContractError(
      'INVALID_PARAMETERS',
      'Give --keys, the folder of the private keys. It must be outside the market.',
    );
  if (!(Number(days) > 0 && Number(days) <= 3650))
    throw new AppContractError('INVALID_PARAMETERS', '--days takes a number above 0, up to 3650.');
  return { folder, keys, days: Number(days) };
}
