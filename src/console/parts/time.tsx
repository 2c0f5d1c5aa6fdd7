import type { VNode } from 'preact';
import { now } from '../state/index.js';
import { timeSpan } from './quantities.js';

const MINUTE_MS = 60_000;
const URGENT_MS = 5 * MINUTE_MS;

const exact = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'medium' });
const short = new Intl.DateTimeFormat(undefined, {
  month: 'short',
  day: 'numeric',
  hour: 'numeric',
  minute: '2-digit',
});

export const exactTime = (at: string): string => exact.format(new Date(at));
export const shortTime = (at: string): string => short.format(new Date(at));

export function Ago({ at }: { at: string }): VNode {
  const ms = now.value - Date.parse(at);
  return (
    <time dateTime={at} title={exactTime(at)}>
      {ms < MINUTE_MS ? 'just now' : `${timeSpan(ms)} ago`}
    </time>
  );
}

export function TimeLeft({ until }: { until: string }): VNode {
  const ms = Date.parse(until) - now.value;
  return (
    <time dateTime={until} title={exactTime(until)} class={ms < URGENT_MS ? 'urgent' : undefined}>
      {ms > 0 ? `${timeSpan(ms)} left` : 'time is up'}
    </time>
  );
}
