import { rollup } from 'd3-array';
import type { Cost } from '../result.js';
import type { Case, Source } from './case.js';
import { fewestHeldOut, type Rule } from './gate.js';
import type { LeftOut } from './gather.js';
import type { Found } from './search.js';
import type { Split } from './split.js';

/** A proposer needs a few groups to tell a pattern from an accident. */
const FEWEST_SEEN = 3;

export interface CaseCounts {
  total: number;
  bySource: Partial<Record<Source, number>>;
  /** `unknownScene`: an audit's failure whose scene was not given, or has been edited since. */
  leftOut: LeftOut & { unknownScene: number };
  /** These four count groups. */
  seen: number;
  heldOut: number;
  fewestSeen: number;
  fewestHeldOut: number;
}

/** What `agate improve --json` prints. */
export interface Report extends Omit<Found, 'head'> {
  outcome: 'patch' | 'nothing_kept' | 'too_few_cases';
  agent: string;
  /** The run whose failures were among the cases. */
  audit?: string;
  cases: CaseCounts;
  /** `earlierTries` are those of `tries` that earlier runs made. */
  rule: Rule & { confidence: number; earlierTries: number };
  cost: Cost;
  /** Where the report is stored. Nothing is stored when there are too few cases. */
  folder?: string;
  patch?: {
    file: string;
    /** The folder in which to apply it. */
    root: string;
    /** The other agents that read a file which it changes. They were not measured. */
    alsoChanges: string[];
    /** A new instructions file, which the config has yet to name. */
    unnamed?: string;
  };
}

export const countCases = (
  cases: readonly Case[],
  { seen, heldOut }: Split,
  leftOut: CaseCounts['leftOut'],
  rule: Rule,
): CaseCounts => ({
  total: cases.length,
  bySource: Object.fromEntries(
    rollup(
      cases,
      ({ length }) => length,
      ({ source }) => source,
    ),
  ),
  leftOut,
  seen: seen.length,
  heldOut: heldOut.length,
  fewestSeen: FEWEST_SEEN,
  fewestHeldOut: fewestHeldOut(rule),
});

export const areEnough = ({ seen, fewestSeen, heldOut, fewestHeldOut }: CaseCounts): boolean =>
  seen >= fewestSeen && heldOut >= fewestHeldOut;
