import * as z from 'zod';

export const webhookSchema = z.strictObject({
  url: z.string().min(1).describe('Is told of each request that comes to wait.'),
  secret: z.string().min(1).describe('Signs what is sent.'),
});
