export { admitRunning, admitWaiting, type NewTask, permitAllowed } from './admit.js';
export { approve, assertWaiting, deny } from './approve.js';
export { approvalDigestOf, callKeyOf } from './digest.js';
export { end, endTasksAfterRestore, endWithError } from './end.js';
export { lastPosition, queueOf, takesTurns, unfinishedOf } from './order.js';
export { adopt, isOverdue, readTask } from './settle.js';
export { spend } from './spend.js';
export * from './states.js';
export { nameOf, type TaskName, voidTicket, type WaitsAgain, waitsAgainOf } from './wait-again.js';
