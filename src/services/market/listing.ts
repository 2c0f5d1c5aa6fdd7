import * as z from 'zod';
import { APP_ID } from '../../sdk/index.js';

/** The target that lists all others. */
export const INDEX = 'index.json';

const listingShape = z.object({
  id: z.string().regex(APP_ID),
  version: z.string(),
  name: z.string(),
  description: z.string(),
  permissions: z.array(z.string()),
});

export const indexShape = z.object({ apps: z.array(listingShape) });

/** One version of an app in a market. */
export type MarketListing = z.infer<typeof listingShape>;

export const targetOf = ({ id, version }: Pick<MarketListing, 'id' | 'version'>): string =>
  `${id}-${version.replaceAll('+', '_')}.spkg`;
