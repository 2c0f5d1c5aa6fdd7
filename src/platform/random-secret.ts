import { randomBytes } from 'node:crypto';

/** 256 random bits, as 43 characters that are safe in a URL, a header and a cookie. */
export const randomSecret = (): string => randomBytes(32).toString('base64url');
