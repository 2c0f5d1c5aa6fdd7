import { isContainer, type JsonObject } from '../../sdk/index.js';
import { counted } from '../parts/index.js';

const LONGEST = 120;

/** A hint to tell rows apart. Nothing is approved from it. */
export function previewOf(payload: JsonObject): string {
  const hints = Object.entries(payload).flatMap(([key, value]) => {
    if (Array.isArray(value)) return `${key}: ${counted(value.length, 'item')}`;
    if (typeof value === 'string') return value.slice(0, LONGEST).replaceAll(/\n+/g, ' ') || [];
    return value === null || isContainer(value) ? [] : `${key}: ${value}`;
  });
  return hints.join(' · ').slice(0, LONGEST).toWellFormed();
}
