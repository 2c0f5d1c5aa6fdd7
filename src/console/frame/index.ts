export { FramePage } from './frame-page.js';
