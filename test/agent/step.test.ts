import { expect, onTestFinished, test, vi } from 'vitest';
import { blankState, newProgress } from '../../libs/agent/state.js';
import { callProvider } from '../../libs/agent/step.js';
import { silentLog } from '../../libs/core/log.js';
import { textOf, textPart } from '../../libs/core/messages.js';
import { TimeoutError } from '../../libs/core/time.js';
import { BudgetError } from '../../libs/models/meter.js';
import { ModelError } from '../../libs/models/model.js';

const after = (seconds) => new Promise((resolve) => setTimeout(resolve, seconds * 1000));
const modelOf = (name, complete) => ({ name, info: { contextTokens: 6000, maxOutputTokens: 1000 }, complete });
const answering = (seconds) =>
  modelOf('spare', () => after(seconds).then(() => ({ content: [textPart('done')], stop: 'end' })));
const hanging = modelOf('main', () => after(58).then(() => Promise.reject(new ModelError('unreachable', 'silent'))));

/** Calls these models for a turn that has a minute left, and that follows this many earlier messages. */
async function call(models, earlier, asked = textPart('hello')) {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const principal = { kind: 'person', platform: 'slack', id: 'a', name: 'a' };
  const opening = { id: 'turn', agent: 'default', asker: { dm: true }, trigger: { kind: 'chat' }, principal };
  const turn = { opening, progress: newProgress() };
  const messages = Array.from({ length: earlier }, (_, n) => ({
    role: n % 2 === 0 ? 'user' : 'assistant',
    content: [textPart('filler '.repeat(400))],
  }));
  messages.push({ role: 'user', content: [asked], turnId: 'turn' });
  const ports = {
    state: { ...blankState(), messages, turns: [turn] },
    turn,
    system: () => '',
    hooks: { observe() {} },
    log: silentLog,
    signal: new AbortController().signal,
    time: () => ({ answerMs: 60_000 }),
    models: () => models,
    payableTokens: () => Number.POSITIVE_INFINITY,
    compacted: vi.fn(),
    checkpoint() {},
  };
  const [{ reply }] = await Promise.all([callProvider(ports, { plan: { specs: [] } }), vi.runAllTimersAsync()]);
  return { text: textOf(reply.content), compactions: ports.compacted.mock.calls.length };
}

test.for([
  ['the answer', 0, 0],
  ['a summary', 10, 1],
])('a fallback has the time for %s that a hanging model took', async ([, earlier, compactions]) => {
  expect(await call([hanging, answering(10)], earlier)).toEqual({ text: 'done', compactions });
});

test('a model that is merely slow runs out of time, and no fallback is tried', async () => {
  await expect(call([answering(61), answering(1)], 0)).rejects.toThrow(TimeoutError);
});

const failing = (...errors) => modelOf('failing', async () => Promise.reject(errors.shift()));
const OVERLOADED = new ModelError('overloaded', '529');

test.for([new ModelError('auth', '401'), new ModelError('invalid_request', '404'), new BudgetError('too dear')])(
  'a fallback that fails with %s is passed over, and does not hide an outage that can be waited out',
  async (error) => {
    await expect(call([failing(OVERLOADED), failing(error)], 0)).rejects.toBe(OVERLOADED);
    expect((await call([failing(OVERLOADED), failing(error), answering(1)], 0)).text).toBe('done');
    await expect(call([failing(error), answering(1)], 0)).rejects.toBe(error);
  },
);

test('an outage during a summary that the provider has asked for is waited out', async () => {
  const model = failing(new ModelError('context_overflow', 'too long'), OVERLOADED);
  await expect(call([model], 2)).rejects.toBe(OVERLOADED);
});

test('a fallback that refuses every request does not cost the next model its images', async () => {
  const image = { type: 'image', mediaType: 'image/png', base64: 'AAAA' };
  const refusal = new ModelError('invalid_request', '404');
  const seeing = modelOf('seeing', async ({ messages }) => ({ content: [textPart(messages[0].content[0].type)] }));
  expect((await call([failing(OVERLOADED), failing(refusal, refusal), seeing], 0, image)).text).toBe('image');
});
