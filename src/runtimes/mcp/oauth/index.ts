export { logIn } from './login.js';
export { readLogin } from './login-record.js';
export { storedLogin } from './stored-login.js';
