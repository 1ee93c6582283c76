// Schemas for what a message shows. Other people's programs write much of it, and one odd piece must not lose the rest.

import { z } from 'zod';
import { MAX_ITEMS } from './visible-text.js';

/** A field that is left out if it is missing or has an unforeseen shape. */
export const maybe = <T>(schema: z.ZodType<T>): z.ZodOptional<z.ZodType<T | undefined>> =>
  schema.optional().catch(undefined).optional();

/** A list without its items of an unforeseen shape. */
export const listOf = <T>(item: z.ZodType<T>): z.ZodOptional<z.ZodType<T[] | undefined>> =>
  maybe(
    z.array(z.unknown()).transform((all) => all.slice(0, MAX_ITEMS).flatMap((each) => item.safeParse(each).data ?? [])),
  );
