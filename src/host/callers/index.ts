export { type Caller, callerOf, createCaller, cutName, embedderCaller, type Root } from './caller.js';
export * from './session.js';
