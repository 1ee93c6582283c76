export type Verdict = (
  | { kind: 'pass' }
  | { kind: 'fail'; misses: string[]; reflection: string; retryable: boolean }
  /** The judge could not be used. `problem` is our own wording, never a provider's. */
  | { kind: 'verification_error'; problem: string }
) & {
  /** Which judge gave it, where `jev-first` has two. */
  judge?: string;
};

/** To follow the words for a verdict, as in "passed (typesafe/jev-1.13.0)". */
export const byJudge = ({ judge }: Verdict): string => (judge ? ` (${judge})` : '');

/** One side of an earlier exchange, as a judge reads it. */
export interface Remark {
  from: 'person' | 'assistant' | 'tool' | 'agate';
  text: string;
}

/** The agent's working notes between tool rounds. They steer it, and prove nothing. */
export interface Reflection {
  hypotheses: string[];
  confidence?: number;
  nextCheck: string;
}

/** A tool call and what came of it, as a judge or a reviewer reads it. */
export interface Observation {
  tool: string;
  input: string;
  result: string;
  isError: boolean;
}
