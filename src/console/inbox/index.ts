export { InboxPage } from './inbox-page.js';
export { useInputDelay } from './input-delay.js';
export { announceRequests, askToNotify, permission } from './notifications.js';
