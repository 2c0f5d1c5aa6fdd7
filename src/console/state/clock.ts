import { Cell } from './cell.js';

export const now = new Cell(Date.now());
setInterval(() => now.set(Date.now()), 1000);

export function pause(ms: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, ms));
}
