import { memoized } from '../core/memo.js';
import type { ModelCause, Subject } from '../core/outage.js';
import { TimeoutError } from '../core/time.js';
import type { Meter } from '../models/meter.js';
import { type Model, ModelError, type ModelErrorKind } from '../models/model.js';
import { GREETING } from '../models/probe.js';
import type { Engine, Staff } from '../turns/engine.js';
import type { Critics } from '../verify/critics.js';
import { type Judge, PLAINLY_RIGHT } from '../verify/judge.js';
import type { Report } from './sighting.js';

/** A prompt that is too long says nothing about the model's health. */
const CAUSES: Record<ModelErrorKind, ModelCause | undefined> = {
  auth: 'key',
  billing: 'credit',
  invalid_request: 'request',
  rate_limit: 'rate_limit',
  overloaded: 'unavailable',
  unreachable: 'unavailable',
  bad_reply: 'unavailable',
  context_overflow: undefined,
};

type ModelSubject = Subject & { component: 'model' | 'fallback' | 'judge' };

/** Reports a call's failure, unless the call was stopped or refused on Agate's side, and throws it on. */
const reportFailure =
  (subject: ModelSubject, report: Report) =>
  (error: unknown): never => {
    const cause = error instanceof ModelError ? CAUSES[error.kind] : error instanceof TimeoutError ? 'slow' : undefined;
    if (cause) report({ ...subject, cause });
    throw error;
  };

const watchModel = (model: Model, component: 'model' | 'fallback', report: Report): Model => ({
  ...model,
  async complete(...call) {
    const subject = { component, name: model.name };
    const reply = await model.complete(...call).catch(reportFailure(subject, report));
    report(subject);
    return reply;
  },
});

const watchJudge = (judge: Judge, report: Report): Judge => ({
  name: judge.name,
  async judge(given, signal) {
    const subject = { component: 'judge', name: judge.name } as const;
    const judgment = await judge.judge(given, signal).catch(reportFailure(subject, report));
    const wasCalled = judgment.usage !== undefined;
    if (judgment.verdict.kind !== 'verification_error') report(subject);
    else if (wasCalled) report({ ...subject, cause: 'no_verdict' });
    return judgment;
  },
});

const watchCritics = ({ judge, firstJudge, ...rest }: Critics, report: Report): Critics => ({
  ...rest,
  judge: (meter, log) => watchJudge(judge(meter, log), report),
  firstJudge: firstJudge && ((meter) => watchJudge(firstJudge(meter), report)),
});

const watchStaff = ({ models: [main, ...fallbacks], critics }: Staff, report: Report): Staff => ({
  models: [watchModel(main, 'model', report), ...fallbacks.map((each) => watchModel(each, 'fallback', report))],
  critics: watchCritics(critics, report),
});

/** The same engine, also after a reload, whose models and judges report how each of their calls went. */
export function watchEngine(engine: Engine, report: Report): Engine {
  const watched = memoized(
    (staff: Engine['staff']) => new Map([...staff].map(([agent, each]) => [agent, watchStaff(each, report)])),
  );
  return {
    ...engine,
    builtIn: (agent, mode) => engine.builtIn(agent, mode),
    get transcribe() {
      return engine.transcribe;
    },
    get staff() {
      return watched(engine.staff);
    },
  };
}

/** One small call to a model or a judge. */
export interface Trial extends Subject {
  run(signal: AbortSignal): Promise<unknown>;
}

/** A trial belongs to no turn and no asker, so no budget pays for it. */
const unmetered: Meter = (_call, _signal, run) => run({});

function trialsOfStaff({ models, critics }: Staff): Trial[] {
  const judges = [critics.judge, critics.firstJudge].flatMap((open) => open?.(unmetered) ?? []);
  return [
    ...models.map(
      (model, position): Trial => ({
        component: position === 0 ? 'model' : 'fallback',
        name: model.name,
        run: (signal) => model.complete(GREETING, signal),
      }),
    ),
    ...judges.map(
      (judge): Trial => ({ component: 'judge', name: judge.name, run: (signal) => judge.judge(PLAINLY_RIGHT, signal) }),
    ),
  ];
}

/** One for each model and judge, however many agents share it. */
export function trialsOf({ staff }: Engine): Trial[] {
  const trials = [...staff.values()].flatMap(trialsOfStaff);
  return [...new Map(trials.map((trial) => [`${trial.component} ${trial.name}`, trial])).values()];
}
