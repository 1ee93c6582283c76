import { Counter, Gauge, Histogram, Registry } from 'prom-client';
import type { Disk } from '../../libs/health/disk.js';
import type { Backlog } from '../../libs/store/backlog.js';
import type { TimelineEvent } from '../../libs/store/records.js';
import type { Telemetry } from '../../libs/turns/telemetry.js';
import type { Gateway } from '../gateway/gateway.js';

/** The state of what a process depends on. What could not be read is missing, and its gauges are left out. */
export interface Condition {
  readOnly?: boolean;
  isQueueUp: boolean;
  disk?: Disk;
}

interface Scrape extends Condition {
  backlog?: Backlog;
  messengers: ReturnType<Gateway['health']>;
}

export interface Metrics extends Telemetry {
  /** In Prometheus's text format. */
  render(scrape: Scrape): Promise<string>;
  /** Samples the event loop's delay until the returned function is called. */
  watchEventLoop(): () => Promise<void>;
}

const LOOP_SAMPLE_MS = 100;

const BACKLOG: [keyof Backlog, name: string, help: string][] = [
  ['queued', 'agate_queue_depth', 'Sessions that have work and no worker.'],
  ['queuedSeconds', 'agate_queue_oldest_seconds', 'How long the first of them has waited.'],
  ['running', 'agate_turns_running', 'Sessions that a worker is at.'],
  ['parked', 'agate_turns_parked', 'Turns that wait for a lock, a budget, a provider or their share of the lanes.'],
  ['reviews', 'agate_reviews_open', 'Items that wait for a person.'],
  ['reviewSeconds', 'agate_review_oldest_seconds', 'How long the first of them has waited.'],
  ['outbox', 'agate_outbox_depth', 'Parts that have not been delivered yet.'],
  ['outboxSeconds', 'agate_outbox_lag_seconds', 'How long the first of them has waited.'],
  [
    'undelivered',
    'agate_answers_undelivered',
    'Answers that failed to reach their chat, and have not been sent again.',
  ],
  ['modelsDown', 'agate_models_down', 'Models, fallbacks and judges that are failing.'],
];

/** Counters are this process's own. The backlog is the fleet's, and the same on every process. */
export function createMetrics(): Metrics {
  const registers = [new Registry()] as const;
  const counter = (name: string, help: string, ...labelNames: string[]): Counter =>
    new Counter({ name, help, labelNames, registers: [...registers] });

  const messages = counter('agate_messages_total', 'Messages accepted.', 'platform');
  const refusals = counter('agate_webhook_refusals_total', 'Deliveries that were not stored.', 'webhook', 'status');
  const turns = counter(
    'agate_turns_total',
    'Outcomes. A held turn is counted again when it ends.',
    'outcome',
    'detail',
  );
  const verdicts = counter('agate_verdicts_total', 'Verdicts on candidates.', 'verdict');
  const toolCalls = counter('agate_tool_calls_total', 'Tool calls, denied ones included.', 'status');
  const tokens = counter('agate_tokens_total', 'Tokens. Input includes what was cached.', 'model', 'role', 'direction');
  const cost = counter('agate_cost_usd_total', 'The cost of calls to models that have a price.', 'model', 'role');
  const sends = counter(
    'agate_sends_total',
    'Attempts to deliver a part, by its state after them.',
    'platform',
    'state',
  );
  const waits = new Histogram({
    name: 'agate_queue_wait_seconds',
    help: 'From a session becoming due to its claim.',
    buckets: [0.01, 0.05, 0.25, 1, 5, 15, 60, 300],
    registers: [...registers],
  });

  // prom-client's own gauges for this wake the process ten times as often, and forget a stall at the next scrape.
  const loopDelays = new Histogram({
    name: 'agate_event_loop_delay_seconds',
    help: `How late a timer fired that is due every ${LOOP_SAMPLE_MS} ms.`,
    buckets: [0.01, 0.05, 0.1, 0.25, 1, 5],
    registers: [...registers],
  });

  function count(event: TimelineEvent): void {
    if (event.type === 'candidate') verdicts.inc({ verdict: event.verdict.kind });
    if (event.type === 'tool_call') toolCalls.inc({ status: event.status });
    if (event.type === 'outcome') {
      const { outcome } = event;
      turns.inc({
        outcome: outcome.kind,
        detail: 'by' in outcome ? outcome.by : 'reason' in outcome ? outcome.reason : '',
      });
    }
    if (event.type === 'model_call') {
      const { model, role, inputTokens, outputTokens, usd } = event;
      tokens.inc({ model, role, direction: 'input' }, Math.max(0, inputTokens));
      tokens.inc({ model, role, direction: 'output' }, Math.max(0, outputTokens));
      if (usd !== undefined) cost.inc({ model, role }, Math.max(0, usd));
    }
  }

  return {
    received: (platform) => messages.inc({ platform }),
    refused: (webhook, status) => refusals.inc({ webhook, status }),
    delivered: (platform, { state }) => sends.inc({ platform, state }),
    run(_, waitedMs) {
      waits.observe(waitedMs / 1000);
      return {
        committed(entries) {
          for (const { event } of entries) count(event);
        },
      };
    },
    watchEventLoop() {
      let last = performance.now();
      const timer = setInterval(() => {
        const now = performance.now();
        loopDelays.observe(Math.max(0, now - last - LOOP_SAMPLE_MS) / 1000);
        last = now;
      }, LOOP_SAMPLE_MS).unref();
      return async () => clearInterval(timer);
    },
    render({ backlog, messengers, readOnly, isQueueUp, disk }) {
      const now = new Registry();
      const gauge = (name: string, help: string, ...labelNames: string[]): Gauge =>
        new Gauge({ name, help, labelNames, registers: [now] });
      gauge('agate_database_up', 'Whether Postgres answered this scrape.').set(backlog ? 1 : 0);
      if (backlog) for (const [key, name, help] of BACKLOG) gauge(name, help).set(backlog[key]);
      if (readOnly !== undefined)
        gauge('agate_database_read_only', 'Whether Postgres refuses writes.').set(Number(readOnly));
      gauge('agate_queue_up', 'Whether the queue took a write during this scrape.').set(Number(isQueueUp));
      if (disk) {
        gauge('agate_disk_free_bytes', "The room on the disk of this process's data folder.").set(disk.freeBytes);
        gauge('agate_disk_nearly_full', 'Whether that disk is nearly full, or full.').set(Number(disk.state !== 'ok'));
      }
      const up = gauge('agate_messenger_up', 'Whether this process is connected to it and has caught up.', 'platform');
      for (const [platform, { state }] of Object.entries(messengers)) up.set({ platform }, state === 'up' ? 1 : 0);
      return Registry.merge([...registers, now]).metrics();
    },
  };
}
