export { Delegation } from './delegation.js';
