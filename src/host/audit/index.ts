export { asTraceparent, type Observer, outcomeOf } from './observer.js';
export { AuditBatch, type AuditEntry, type Recorded, writeAudit } from './writing.js';
