import type { Person } from '../core/address.js';
import type { ImagePart } from '../core/messages.js';
import type { Observation, Remark, Verdict } from '../core/verdict.js';
import type { Usage } from '../models/model.js';

/** All that a judge is shown. `instructions` and `requirements` come from the operator or a reviewer; the rest is data. */
export interface Case {
  instructions: string;
  requirements: string[];
  earlier: Remark[];
  /** Who made the request, and the date and time at which it is judged. */
  asker?: Person;
  now?: string;
  request: string;
  /** This turn's. */
  observations: Observation[];
  /** What the person attached, and the latest images that tools gave. */
  images: ImagePart[];
  candidate: string;
  /** The names of the files that go with the candidate. */
  files: string[];
}

/** A case that any working judge passes. */
export const PLAINLY_RIGHT: Case = {
  instructions: '',
  requirements: [],
  earlier: [],
  request: 'What is 2 + 2?',
  observations: [],
  images: [],
  candidate: '2 + 2 is 4.',
  files: [],
};

export interface Judgment {
  verdict: Verdict;
  /** Missing when no reply came. */
  usage?: Usage;
  /** The reply as it came, from which the verdict can be read again. */
  raw?: string;
  /** The reply did not reach its end, so it is no verdict, whatever it holds. */
  cutShort?: boolean;
}

export interface Judge {
  readonly name: string;
  /** One judgment. A reply that is not usable is a `verification_error`; a call that fails may also reject. */
  judge(input: Case, signal: AbortSignal): Promise<Judgment>;
}

export const unusable = (problem: string): Verdict => ({ kind: 'verification_error', problem });
