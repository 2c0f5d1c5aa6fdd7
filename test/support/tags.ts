/** Only `npm run test:all` runs it, so that `npm test` takes under ten minutes on two cores. */
export const SLOW = { tags: ['slow'] };
