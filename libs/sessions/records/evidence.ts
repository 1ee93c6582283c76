import { sha256 } from '../../core/ids.js';
import type { Log } from '../../core/log.js';
import { repeat } from '../../core/loops.js';
import type { Redact } from '../../core/secrets.js';
import { appendEvidence, type EvidenceRow } from '../../store/evidence.js';
import type { TimelineEvent } from '../../store/records.js';
import type { Store } from '../../store/store.js';
import type { Telemetry } from '../../turns/telemetry.js';

const FLUSH_EVERY_MS = 1000;
const MAX_WAITING_ROWS = 10_000;

/** What was ruled, with a hash in the place of each text. */
export function evidenceOf(event: TimelineEvent): object | undefined {
  if (event.type === 'candidate') {
    const { attempt, text, verdict } = event;
    return {
      kind: 'verdict',
      attempt,
      verdict: verdict.kind,
      judge: verdict.judge,
      candidate: sha256(text),
      judgment: sha256(JSON.stringify(verdict)),
    };
  }
  if (event.type !== 'tool_call') return undefined;
  const { operationId, tool, status, rule, args } = event;
  return { kind: 'policy', operationId, tool, status, rule, args: sha256(JSON.stringify(args)) };
}

export interface Ledger extends Pick<Telemetry, 'run'> {
  /** Resolves once the signal has aborted and the last rows have been tried. */
  closed: Promise<void>;
}

/** Written beside the turns and after them, so that its failure fails none. A crash loses its last second. */
export function openLedger(store: Store, redact: Redact, log: Log, signal: AbortSignal): Ledger {
  const waiting: EvidenceRow[] = [];
  async function flush(): Promise<void> {
    const rows = waiting.slice();
    if (rows.length > 0) await appendEvidence(store, rows);
    waiting.splice(0, rows.length);
  }
  const writer = repeat({ name: 'write the evidence ledger', everyMs: FLUSH_EVERY_MS, log, signal }, flush);

  return {
    run: (sessionId) => ({
      committed(entries) {
        for (const { turnId, at, event } of entries) {
          const evidence = waiting.length < MAX_WAITING_ROWS ? evidenceOf(event) : undefined;
          if (!evidence) continue;
          const body = redact(JSON.stringify(evidence));
          waiting.push({ sessionId, turnId, at, body, hash: sha256(body) });
        }
      },
    }),
    closed: writer.done.then(flush).catch(() => {}),
  };
}
