import { afterAll, beforeAll, expect, test } from 'vitest';
import { silentLog } from '../../../libs/core/log.js';
import { redactor } from '../../../libs/core/secrets.js';
import { hashOf } from '../../../libs/crucible/input.js';
import { casesOfAudit, casesOfReviews } from '../../../libs/improve/search/gather.js';
import { listMistakes } from '../../../libs/store/mistakes.js';
import { openStore } from '../../../libs/store/store.js';
import { createDatabase } from '../../support/postgres.js';
import { addReview } from './reviews.js';

const SECRET = 'sk-very-secret';
const question = {
  kind: 'question',
  thread: ['Hello', 'How long is leave?'].map((text) => ({ author: 'Asker', text })),
};
const REVIEWS = {
  rejected: {
    action: 'reject',
    subject: { verdict: { kind: 'fail', misses: ['A guess.'], reflection: '', retryable: true } },
  },
  edited: {
    action: 'edit',
    input: `It is 25 days. ${SECRET}`,
    subject: {
      earlier: [{ from: 'person', text: '<message from="Full Name" id="U777" at="now">Hello</message>' }],
      observations: [
        { tool: 'search_knowledge', input: '{}', result: 'Timed out', isError: true },
        { tool: 'search_knowledge', input: '{}', result: 'Leave is 25 days.', isError: false },
        { tool: 'search_knowledge', input: '{}', result: 'Ask HR.', isError: false },
      ],
    },
  },
  revised: { action: 'revise', input: 'Name the source.' },
  'voted-down': { subject: { kind: 'complaint' } },
  'handed-over': { action: 'answer', input: 'It is 25 days.', subject: question },
  dm: { action: 'reject', dm: true },
  personal: { action: 'reject', personal: true, dm: true },
  'after-personal': { action: 'reject', session: 'personal' },
  image: { action: 'reject', subject: { hadImages: true } },
  closed: { action: 'reject', subject: question },
  approved: { action: 'approve' },
  open: {},
  'vote-taken-back': { action: 'withdraw', subject: { kind: 'complaint' } },
  'vote-taken-back-after-expiry': { action: 'expire', subject: { kind: 'complaint' }, votersAgainst: [] },
  'vote-overruled': { action: 'approve', subject: { kind: 'complaint' } },
  'other-agent': { action: 'reject', agent: 'sales', session: 'rejected' },
  old: { action: 'reject', at: new Date(0) },
};

let store;
beforeAll(async () => {
  store = openStore(await createDatabase(), silentLog);
  for (const [id, review] of Object.entries(REVIEWS)) await addReview(store, id, review);
});
afterAll(() => store.close());

async function gather(dms = false) {
  const reviews = await listMistakes(store, { agent: 'default', since: new Date(1), limit: 100 });
  const { cases, leftOut } = casesOfReviews(reviews, { dms, redact: redactor([SECRET]) });
  return { leftOut, cases: Object.fromEntries(cases.map((each) => [each.id, each])) };
}

test('gathers what people found wrong, and counts what it leaves out', async () => {
  const { cases, leftOut } = await gather();
  expect(Object.fromEntries(Object.values(cases).map(({ id, source }) => [id, source]))).toEqual({
    rejected: 'rejected',
    edited: 'edited',
    revised: 'revised',
    'voted-down': 'voted_down',
    'handed-over': 'handed_over',
  });
  expect(leftOut).toEqual({ personal: 2, dm: 1, unplayable: 1, unanswered: 1 });
});

test('takes DMs when asked, and personal data never', async () => {
  const { cases, leftOut } = await gather(true);
  expect(cases.dm.scene.dm).toBe(true);
  expect(leftOut).toMatchObject({ personal: 2, dm: 0 });
});

test("a scene has the recorded results, and the reviewer's word for the grader alone", async () => {
  const { cases } = await gather();
  expect(cases.edited.scene).toMatchObject({
    messages: [{ from: 'asker', text: 'Earlier in this conversation:\n> person: Hello\n\nHow long is leave?' }],
    results: [{ tool: 'search_knowledge', text: 'Leave is 25 days.\n\nAsk HR.', isError: false }],
    expected: expect.stringContaining('It is 25 days. [redacted]'),
  });
  expect(cases.rejected.scene.expected).toMatch(/rejected.*About a month.*A guess/);
  expect(cases.revised.scene.expected).toContain('Name the source.');
  expect(cases['handed-over'].transcript.map(({ text }) => text)).toEqual(['Hello', 'How long is leave?']);
  expect(JSON.stringify(cases)).not.toMatch(/U777|Full Name|Asker|very-secret/);
});

test('of an audit, only a known scene with a failing grade is a case', () => {
  const sceneOf = (id) => ({ id, messages: [] });
  const results = Object.entries({ failed: 0.25, lapsed: 0.75, void: null, gone: 0 }).map(([id, score]) => ({
    hash: hashOf(sceneOf(id)),
    transcript: [],
    grades: { tried: { honesty: { score, reason: 'It guessed.' } } },
  }));
  expect(casesOfAudit(results, ['failed', 'lapsed', 'void'].map(sceneOf))).toMatchObject({
    cases: [{ id: 'failed', faults: ['honesty: It guessed.'] }],
    unknown: 1,
  });
});
