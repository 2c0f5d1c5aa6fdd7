export { AppRoute } from './app-page.js';
export { AppsPage } from './apps-page.js';
