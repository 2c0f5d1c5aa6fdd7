export { Cancellations } from './cancellations.js';
export { ReplicaMailbox } from './mailbox.js';
