export { asTraceparent, type Observer, outcomeOf } from './observer.js';
export { AuditBatch, type AuditEntry, writeAudit } from './writing.js';
