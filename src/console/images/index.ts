export { ImagesPage } from './images-page.js';
