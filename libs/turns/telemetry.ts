import type { Platform } from '../core/address.js';
import type { TimelineEntry } from '../store/records.js';

/** Told of what has happened, once it is committed. No work depends on it, and none of its calls may throw. */
export interface Telemetry {
  /** `turnId` is that of the turn which the message opens, unless it joins an earlier one's. */
  received(platform: Platform, turnId: string, startedAt: number): void;
  /** A request to a webhook was not stored. `webhook` is empty if none has that name. */
  refused(webhook: string, status: number): void;
  /** A session has been claimed, `waitedMs` after it became due. */
  run(sessionId: string, waitedMs: number): RunTelemetry;
  delivered(platform: Platform, part: { turnId?: string; state: string; startedAt: number }): void;
}

export interface RunTelemetry {
  committed(entries: readonly TimelineEntry[]): void;
  end?(): void;
}

export const toAll = (sinks: readonly Partial<Telemetry>[]): Telemetry => ({
  received(...event) {
    for (const sink of sinks) sink.received?.(...event);
  },
  refused(...event) {
    for (const sink of sinks) sink.refused?.(...event);
  },
  run(...event) {
    const runs = sinks.flatMap((sink) => sink.run?.(...event) ?? []);
    return {
      committed(entries) {
        for (const run of runs) run.committed(entries);
      },
      end() {
        for (const run of runs) run.end?.();
      },
    };
  },
  delivered(...event) {
    for (const sink of sinks) sink.delivered?.(...event);
  },
});
