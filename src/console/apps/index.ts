export { AppRoute } from './app-route.js';
export { AppsPage } from './apps-page.js';
