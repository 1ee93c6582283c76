import {
  type Attributes,
  type Context,
  ROOT_CONTEXT,
  SpanKind,
  SpanStatusCode,
  TraceFlags,
  trace,
} from '@opentelemetry/api';
import { OTLPTraceExporter } from '@opentelemetry/exporter-trace-otlp-http';
import { resourceFromAttributes } from '@opentelemetry/resources';
import { BasicTracerProvider, BatchSpanProcessor, RandomIdGenerator } from '@opentelemetry/sdk-trace-base';
import { toolNameOf } from '../../libs/admission/why.js';
import { sha256 } from '../../libs/core/ids.js';
import { httpAgentFor } from '../../libs/core/network/network.js';
import type { TimelineEntry, TimelineEvent } from '../../libs/store/records.js';
import type { Telemetry } from '../../libs/turns/telemetry.js';

// A trace's id follows from its turn's, so every process adds to the same trace and none has to pass anything on.
// Spans are made from what was committed, and hold no text of a person, a model or a tool.

const rootOf = (turnId: string): { traceId: string; spanId: string } => {
  const hash = sha256(turnId);
  return { traceId: hash.slice(0, 32), spanId: hash.slice(32, 48) };
};

const within = (turnId: string): Context =>
  trace.setSpanContext(ROOT_CONTEXT, { ...rootOf(turnId), traceFlags: TraceFlags.SAMPLED, isRemote: true });

function describe(event: TimelineEvent): { name: string; kind: SpanKind; attributes: Attributes } | undefined {
  if (event.type === 'model_call') {
    const [provider, ...rest] = event.model.split('/');
    const attributes = {
      'gen_ai.operation.name': 'chat',
      'gen_ai.provider.name': provider,
      'gen_ai.request.model': rest.join('/'),
      'gen_ai.usage.input_tokens': event.inputTokens,
      'gen_ai.usage.output_tokens': event.outputTokens,
      'agate.role': event.role,
    };
    return { name: `chat ${rest.join('/')}`, kind: SpanKind.CLIENT, attributes };
  }
  if (event.type !== 'tool_call') return undefined;
  const tool = toolNameOf(event);
  const attributes = {
    'gen_ai.operation.name': 'execute_tool',
    'gen_ai.tool.name': tool,
    'gen_ai.tool.call.id': event.operationId,
    'agate.status': event.status,
  };
  return { name: `execute_tool ${tool}`, kind: SpanKind.INTERNAL, attributes };
}

function exporterTo(endpoint: string): OTLPTraceExporter {
  const url = `${endpoint}/v1/traces`;
  const agent = httpAgentFor(url);
  return new OTLPTraceExporter({ url, timeoutMillis: 2000, httpAgentOptions: agent && (() => agent) });
}

/** Tries a collector without leaving a span in it. Resolves with the error, if there is one. */
export function sendEmptyBatch(endpoint: string): Promise<Error | undefined> {
  const exporter = exporterTo(endpoint);
  return new Promise<Error | undefined>((resolve) => exporter.export([], ({ error }) => resolve(error))).finally(() =>
    exporter.shutdown(),
  );
}

export function openTraces(endpoint: string): Omit<Telemetry, 'refused'> & { close(): Promise<void> } {
  const random = new RandomIdGenerator();
  let fixed: ReturnType<typeof rootOf> | undefined;
  const provider = new BasicTracerProvider({
    resource: resourceFromAttributes({ 'service.name': 'agate' }),
    spanProcessors: [new BatchSpanProcessor(exporterTo(endpoint))],
    idGenerator: {
      generateTraceId: () => fixed?.traceId ?? random.generateTraceId(),
      generateSpanId: () => fixed?.spanId ?? random.generateSpanId(),
    },
  });
  const tracer = provider.getTracer('agate');

  function emitRun(sessionId: string, startTime: number, entries: readonly TimelineEntry[]): void {
    const turnId = entries[0]?.turnId;
    if (turnId === undefined) return;
    const attributes = { 'gen_ai.operation.name': 'invoke_agent', 'gen_ai.conversation.id': sessionId };
    const run = tracer.startSpan('invoke_agent', { startTime, attributes }, within(turnId));
    // A tool's span starts where the model call that proposed it ended.
    let proposedAt = startTime;
    for (const { at, event } of entries) {
      if (event.type === 'turn_started')
        run.updateName(`invoke_agent ${event.agent}`).setAttribute('gen_ai.agent.name', event.agent);
      if (event.type === 'candidate') run.addEvent('verdict', { 'agate.verdict': event.verdict.kind }, at);
      if (event.type === 'outcome') run.setAttribute('agate.outcome', event.outcome.kind);
      if (event.type === 'outcome' && event.outcome.kind === 'stopped' && event.outcome.reason !== 'user_cancelled') {
        run.setAttribute('error.type', event.outcome.reason).setStatus({ code: SpanStatusCode.ERROR });
      }
      const step = describe(event);
      const from = event.type === 'model_call' ? at.getTime() - event.ms : proposedAt;
      if (step) tracer.startSpan(step.name, { ...step, startTime: from }, trace.setSpan(ROOT_CONTEXT, run)).end(at);
      if (event.type === 'model_call') proposedAt = at.getTime();
    }
    run.end(Date.now());
  }

  return {
    received(platform, turnId, startTime) {
      fixed = rootOf(turnId);
      const attributes = { 'messaging.system': platform };
      tracer
        .startSpan(`receive ${platform}`, { kind: SpanKind.CONSUMER, startTime, attributes }, ROOT_CONTEXT)
        .end(Date.now());
      fixed = undefined;
    },
    run(sessionId) {
      const startedAt = Date.now();
      const entries: TimelineEntry[] = [];
      return { committed: (more) => void entries.push(...more), end: () => emitRun(sessionId, startedAt, entries) };
    },
    delivered(platform, { turnId, state, startedAt }) {
      if (turnId === undefined) return;
      const options = {
        kind: SpanKind.PRODUCER,
        startTime: startedAt,
        attributes: { 'messaging.system': platform, 'agate.state': state },
      };
      tracer.startSpan(`send ${platform}`, options, within(turnId)).end(Date.now());
    },
    close: () => provider.shutdown(),
  };
}
