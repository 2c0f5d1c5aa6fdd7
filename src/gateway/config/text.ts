import * as z from 'zod';

export const text = z.string().min(1);
