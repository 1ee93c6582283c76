import type { Scene } from '../scene.js';

export type Source = 'rejected' | 'edited' | 'revised' | 'voted_down' | 'handed_over' | 'audit';

/** Something that went wrong, in a form that can be played again. */
export interface Case {
  /** The id of its review, or of its scene. */
  id: string;
  source: Source;
  /** Cases that share this are never split. */
  conversation: string;
  /** What was asked, by which near-duplicates are found. */
  request: string;
  scene: Scene;
  /** What the proposer may read of it. Anyone can have put words in here. */
  transcript: { by: string; text: string }[];
  /** What a judge or a grader found wrong. */
  faults: string[];
  /** What a reviewer wrote. */
  correction?: string;
}
