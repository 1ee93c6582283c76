import fc from 'fast-check';
import { expect, test } from 'vitest';
import { cutPoint } from '../../libs/agent/compaction.js';
import { plainBoundary, viewOf } from '../../libs/agent/view.js';
import { toolCallsOf } from '../../libs/core/messages.js';
import { history } from './histories.js';

const forAll = (check) => fc.assert(fc.property(history, fc.nat(30), check), { seed: 3, numRuns: 300 });
const has = (type) => (message) => message.content.some((part) => part.type === type);

test('each call is followed by one result, in order, and no result stands alone', () => {
  forAll((messages, plainBefore) => {
    const before = JSON.stringify(messages);
    let open = [];
    for (const message of viewOf({ messages, plainBefore }, 'a')) {
      expect(message.callId).toBe(open.shift());
      if (message.role === 'assistant') open = toolCallsOf(message.content).map(({ id }) => id);
    }
    expect(open).toEqual([]);
    expect(JSON.stringify(messages)).toBe(before);
  });
});

test("no call and no person's message is lost, and the model is never shown saying nothing", () => {
  const calls = (messages) => messages.flatMap(({ content }) => toolCallsOf(content));
  const asked = (messages) => messages.filter(({ role }) => role === 'user');
  forAll((messages) => {
    const view = viewOf({ messages, plainBefore: 0 }, 'a');
    expect([calls(view), asked(view)]).toEqual([calls(messages), asked(messages)]);
    for (const { content } of view.filter(({ role }) => role === 'assistant')) {
      expect(content).not.toEqual([]);
      expect(content.filter(({ text }) => text?.trim() === '')).toEqual([]);
    }
  });
});

test('reasoning is replayed only under its own prefix, and never from before the plain boundary', () => {
  forAll((messages, plainBefore) => {
    const valid = messages.slice(plainBefore).filter((message) => message.prefix === 'a' && has('reasoning')(message));
    const replayed = viewOf({ messages, plainBefore }, 'a').filter(has('reasoning'));
    expect(replayed.map(({ prefix }) => prefix)).toEqual(valid.map(() => 'a'));
  });
});

test('old images leave the view once there are more than six', () => {
  const shownOf = (count) => {
    const messages = Array(count).fill({ role: 'user', content: [{ type: 'image' }] });
    return viewOf({ messages, plainBefore: plainBoundary({ messages, plainBefore: 0 }) }, 'a').filter(has('image'));
  };
  expect([shownOf(6).length, shownOf(7).length]).toEqual([6, 2]);
});

test('a compaction never parts a result from its call, or summarizes the question', () => {
  forAll((messages, size) => {
    const cut = cutPoint([...messages, { role: 'user', content: [] }], size * 200);
    expect(cut).toBeLessThanOrEqual(messages.length);
    expect(messages[cut]?.role).not.toBe('tool');
  });
});
