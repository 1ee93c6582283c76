import { expect, test } from 'vitest';
import { TimeoutError } from '../../libs/core/time.js';
import { trialsOf, watchEngine } from '../../libs/health/models.js';
import { BudgetError } from '../../libs/models/meter.js';
import { ModelError } from '../../libs/models/model.js';

/** What is reported when the main model, a fallback and the judge each give this result. */
async function reported(result) {
  const call = async () => (result instanceof Error ? Promise.reject(result) : result);
  const models = ['a/main', 'a/spare'].map((name) => ({ name, complete: call }));
  const sightings = [];
  const staff = { models, critics: { judge: () => ({ name: 'a/judge', judge: call }) } };
  const engine = watchEngine(
    {
      staff: new Map([
        ['default', staff],
        ['other', staff],
      ]),
    },
    (each) => sightings.push(`${each.component} ${each.name} ${each.cause ?? 'works'}`),
  );
  for (const { run } of trialsOf(engine)) expect(await run().catch((error) => error)).toBe(result);
  return sightings;
}

test.for([
  [{ verdict: { kind: 'fail' } }, 'works'],
  [new ModelError('auth', 'raw'), 'key'],
  [new ModelError('billing', 'raw'), 'credit'],
  [new ModelError('invalid_request', 'raw'), 'request'],
  [new ModelError('unreachable', 'raw'), 'unavailable'],
  [new TimeoutError(), 'slow'],
])('%o is reported as %s', async ([result, cause]) => {
  expect(await reported(result)).toEqual(
    ['model a/main', 'fallback a/spare', 'judge a/judge'].map((subject) => `${subject} ${cause}`),
  );
});

test.for([new ModelError('context_overflow', ''), new BudgetError(), new Error('stopped')])(
  '%o is no fault of the provider',
  async (error) => {
    expect(await reported(error)).toEqual([]);
  },
);

test('a judge that gives no verdict is at fault only if it was called', async () => {
  const verdict = { kind: 'verification_error' };
  expect((await reported({ verdict, usage: {} })).slice(2)).toEqual(['judge a/judge no_verdict']);
  expect((await reported({ verdict })).slice(2)).toEqual([]);
});
