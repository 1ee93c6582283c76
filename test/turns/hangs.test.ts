import { expect, onTestFinished, test, vi } from 'vitest';
import { newProgress } from '../../libs/agent/state.js';
import { silentLog } from '../../libs/core/log.js';
import { TimeoutError } from '../../libs/core/time.js';
import { Parked } from '../../libs/core/waiting.js';
import { ModelError } from '../../libs/models/model.js';
import { resumeHungModel } from '../../libs/store/pauses.js';
import { sql } from '../../libs/store/sql.js';
import { openStore } from '../../libs/store/store.js';
import { patiently, pausable, pausableJev, waitOut } from '../../libs/turns/provider-trouble.js';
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
  return { store, context, hang };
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

test('once Jev has run out of time, it is not called again until the monitor finds it back', async () => {
  const { store, context } = await setUp();
  const jev = pausableJev(context, { name: 'jev', judge: () => Promise.reject(new TimeoutError('late')) });
  await expect(jev.judge()).rejects.toThrow('late');
  await store.run(sql`UPDATE model_pause SET until = until - interval '1 minute'`);
  await expect(jev.judge()).rejects.toThrow('paused');
  await resumeHungModel(store, 'jev');
  await expect(jev.judge()).rejects.toThrow('late');
});

test("Jev's doubts do not start a turn's wait for the LLM judge afresh", async () => {
  const { context, hang } = await setUp();
  await expect(patiently(context, 'llm', hang, Number.POSITIVE_INFINITY)).rejects.toThrow(Parked);
  await pausableJev(context, { name: 'jev', judge: async () => ({}) }).judge();
  expect(context.turn.progress.trouble).toMatchObject({ waits: 1 });
});
