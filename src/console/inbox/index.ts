export { useArmed } from './armed.js';
export { InboxPage } from './inbox-page.js';
export { announceRequests, askToNotify, permission } from './notifications.js';
