import { z } from 'zod';
import type { Person, Platform } from '../../core/address.js';
import { schemaOf } from '../json-column.js';
import { person, platform } from './address.js';

/** Who is signed in to the console. `cli` and `oidc` are operators, who see everything. Anyone else is a reviewer. */
export interface Viewer extends Person {
  via: 'cli' | 'oidc' | Platform;
}

export const viewer = schemaOf<Viewer>()(person.extend({ via: z.union([z.literal(['cli', 'oidc']), platform]) }));

export type ChatViewer = Viewer & { via: Platform };

export const isChatViewer = (who: Viewer): who is ChatViewer => who.via !== 'cli' && who.via !== 'oidc';

/** A person as the company's provider knows them. `issuer` and `subject` say who they are. */
export interface Identity {
  issuer: string;
  subject: string;
  name: string;
  /** In lower case, and only if the provider has verified it. */
  email?: string;
}

export const identity = schemaOf<Identity>()(
  z.object({ issuer: z.string(), subject: z.string(), name: z.string(), email: z.string().optional() }),
);
