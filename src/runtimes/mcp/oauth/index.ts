export { logIn } from './login.js';
export { noteWantedScopes, readLogin } from './login-record.js';
export { storedLogin } from './stored-login.js';
