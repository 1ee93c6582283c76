import { LRUCache } from 'lru-cache';
import type { Head } from '../agent/chain.js';
import type { Feature } from '../turns/feature.js';
import type { Services } from '../turns/services.js';
import type { Quarantine } from './quarantine.js';

/** What any process needs in order to move a session on. Running a turn takes an `Engine` as well. */
export interface Runtime extends Services {
  features: readonly Feature[];
  heads: Heads;
  quarantine: Quarantine;
}

/** Recent states, so that a turn reads only the checkpoints that this process has not seen. */
export type Heads = LRUCache<string, Head>;
export const createHeads = (): Heads =>
  new LRUCache({ max: 2000, maxSize: 32_000_000, sizeCalculation: ({ bytes }) => bytes + 1 });
