import { z } from 'zod';
import type { Address, Asker, Person, Place, Platform } from '../../core/address.js';
import { type Schema, schemaOf } from '../json-column.js';

/** Messengers add their own names to `Platform`, in a layer above this one. So only the form of a name is known here. */
export const platform = z.custom<Platform>(
  (name) => typeof name === 'string' && name !== 'local' && /^[a-z][\w-]*$/.test(name),
  'Expected the name of a messenger',
);

export const address = z.object({
  platform,
  chat: z.string(),
  thread: z.string().optional(),
  ownThread: z.object({ sessionId: z.string(), title: z.string().optional() }).optional(),
}) satisfies Schema<Address>;

export const place = schemaOf<Place>()(
  z.union([address, z.object({ platform: z.literal('local'), chat: z.string() })]),
);

export const person = z.object({ id: z.string(), name: z.string() }) satisfies Schema<Person>;

export const wasIn = z.record(z.string(), z.boolean());

export const asker = z.object({
  person,
  address: place,
  dm: z.boolean(),
  formerChat: z.string().optional(),
  wasIn: wasIn.optional(),
}) satisfies Schema<Asker>;
