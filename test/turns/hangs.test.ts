import { expect, onTestFinished, test, vi } from 'vitest';
import { newProgress } from '../../libs/agent/state.js';
import { silentLog } from '../../libs/core/log.js';
import { TimeoutError } from '../../libs/core/time.js';
import { Parked } from '../../libs/core/waiting.js';
import { ModelError } from '../../libs/models/model.js';
import { resumeHungModel } from '../../libs/store/pauses.js';
import { sql } from '../../libs/store/sql.js';
import { openStore } from '../../libs/store/store.js';
import { pausableJev } from '../../libs/turns/first-judge.js';
import { patiently, pausable, waitOut } from '../../libs/turns/provider-trouble.js';
import { createDatabase } from '../support/postgres.js';

/** A turn, and a call that fails after two minutes by the clock of `performance.now`. */
async function setUp() {
  const store = openStore(await createDatabase(), silentLog);
  onTestFinished(store.close);
  await store.run(sql`INSERT INTO session (id, platform, chat, epoch) VALUES ('s', 'telegram', '1', 1)`);
  let now = 1;
  const clock = vi.spyOn(performance, 'now').mockImplementation(() => now);
  onTestFinished(() => clock.mockRestore());
  const hang = vi.fn(async () => {
    now += 120_000;
    throw new ModelError('unreachable', 'silent');
  });
  const config = { models: { retryForMs: 600_000 } };
  const context = {
    claim: { store, sessionId: 's', epoch: 1, config, log: silentLog, fleet: { pausedModels: new Set() } },
    engine: { workedAt: new Map() },
    turn: { opening: { asker: { address: { platform: 'telegram' } } }, progress: newProgress() },
    conduct: { showsProgress: false },
    time() {},
  };
  const timesOutAfter = (ms) =>
    vi.fn(async () => {
      now += ms;
      throw new TimeoutError('late');
    });
  return { store, context, hang, timesOutAfter };
}

test('a turn that has a fallback does not call a model again that has hung, until the monitor finds it back', async () => {
  const { store, context, hang } = await setUp();
  const [main, spare] = pausable(context, [
    { name: 'main', complete: hang },
    { name: 'spare', complete: async () => 'done' },
  ]);
  for (const reason of ['silent', 'paused', 'paused']) {
    await expect(main.complete()).rejects.toThrow(reason);
    await spare.complete();
    await store.run(sql`UPDATE model_pause SET until = until - interval '35 seconds'`);
  }
  await resumeHungModel(store, 'main');
  await expect(main.complete()).rejects.toThrow('silent');
});

test('a turn waits out a model that hangs, but not a request that hangs each time the model is back', async () => {
  const { store, context, hang } = await setUp();
  const call = () => patiently(context, 'main', hang, Number.POSITIVE_INFINITY);
  for (const hangs of [1, 2]) {
    for (let wakings = 0; wakings < 3; wakings++) await expect(call()).rejects.toThrow(Parked);
    expect(hang).toHaveBeenCalledTimes(hangs);
    await resumeHungModel(store, 'main');
  }
  await expect(call()).rejects.toThrow('silent');
});

test('a model and its fallbacks that hang one after another are waited for', async () => {
  const { context, hang } = await setUp();
  const models = pausable(
    context,
    ['main', 'second', 'third'].map((name) => ({ name, complete: hang })),
  );
  for (const model of models) await expect(model.complete()).rejects.toThrow('silent');
  await expect(waitOut(context, new ModelError('unreachable', 'silent'))).rejects.toThrow(Parked);
});

test('once Jev has hung, it is not called until the monitor finds it back', async () => {
  const { store, context, timesOutAfter } = await setUp();
  const ask = (judge) => pausableJev(context, { name: 'jev', judge }).judge();
  for (const ms of [200, 200, 10_000]) await expect(ask(timesOutAfter(ms))).rejects.toThrow('late');
  await store.run(sql`UPDATE model_pause SET until = until - interval '1 minute'`);
  expect((await ask(timesOutAfter(1))).verdict.problem).toContain('paused');
  await resumeHungModel(store, 'jev');
  await expect(ask(timesOutAfter(1))).rejects.toThrow('late');
});

test("Jev's trouble is not the turn's, and only a reply of Jev's ends its pause", async () => {
  const { store, context } = await setUp();
  const ask = (judge) => pausableJev(context, { name: 'jev', judge }).judge();
  const pausesAfter = async (judgment) => {
    context.claim.fleet.pausedModels.add('jev');
    await ask(async () => judgment);
    return store.run(sql`SELECT model FROM model_pause`);
  };
  await expect(ask(() => Promise.reject(new ModelError('overloaded', 'busy')))).rejects.toThrow('busy');
  expect(context.turn.progress).toEqual(newProgress());
  expect(await pausesAfter({})).toEqual([{ model: 'jev' }]);
  expect(await pausesAfter({ usage: {} })).toEqual([]);
});
