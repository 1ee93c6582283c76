import { z } from 'zod';
import type { Person, Platform } from '../../core/address.js';
import { schemaOf } from '../json-column.js';
import { person, platform } from './address.js';

/** Who is signed in to the console. `cli` is the operator, who sees everything. Anyone else is a reviewer. */
export interface Viewer extends Person {
  via: 'cli' | Platform;
}

export const viewer = schemaOf<Viewer>()(person.extend({ via: z.union([z.literal('cli'), platform]) }));
