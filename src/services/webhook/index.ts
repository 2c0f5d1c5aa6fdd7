export type { Webhook } from './announcement.js';
export { WebhookNotifier } from './notifier.js';
export { WebhookOutbox } from './outbox.js';
