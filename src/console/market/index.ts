export { MarketPage } from './market-page.js';
