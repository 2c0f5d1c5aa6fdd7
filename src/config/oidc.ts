import * as z from 'zod';

export const oidcSchema = z.strictObject({
  issuer: z.string().min(1).describe('The OpenID Connect issuer whose access tokens open MCP.'),
});
