import * as z from 'zod';

export const filesSchema = z.strictObject({
  url: z.string().min(1).describe('The address of an S3-compatible bucket, for images and packages.'),
});
