import type { Backoff } from '../connection.js';

export interface Timing {
  /** For one call of the Web API, and for opening a socket. */
  callMs: number;
  /** For sending a file's bytes. */
  uploadMs: number;
  /** For looking up a name, which holds up an acknowledgement. */
  nameMs: number;
  /** A command that takes longer is acknowledged empty and answered afterwards. Slack allows three seconds. */
  ackMs: number;
  /** A socket that answers no ping for this long is rebuilt. */
  staleMs: number;
  /** How long a live message waits for Slack to give what its conversation missed. */
  holdMs: number;
  /** How long another socket, such as a paused gateway's, is taken to last until Slack finds it dead. */
  sharedMs: number;
  backoff: Backoff;
}

export const TIMING: Timing = {
  callMs: 15_000,
  uploadMs: 120_000,
  nameMs: 1000,
  ackMs: 2500,
  staleMs: 20_000,
  holdMs: 10_000,
  sharedMs: 60_000,
  backoff: { baseMs: 500, capMs: 30_000 },
};
