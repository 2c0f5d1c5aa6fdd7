import { signal } from '@preact/signals';

// Not a cookie: a browser sends those to every port of a host, and so to any local program.
const KEY = 'gatehouse.token';

export const token = signal<string | null>(localStorage.getItem(KEY));

export function keepToken(given: string): void {
  localStorage.setItem(KEY, given);
  token.value = given;
}

/** A late refusal of an old token must not take a newer one with it. */
export function dropToken(refused: string | null): void {
  if (localStorage.getItem(KEY) === refused) localStorage.removeItem(KEY);
  token.value = localStorage.getItem(KEY);
}

export function followOtherTabs(): void {
  addEventListener('storage', () => {
    token.value = localStorage.getItem(KEY);
  });
}
