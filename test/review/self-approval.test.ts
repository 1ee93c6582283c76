import { expect } from 'vitest';
import { checkReviewers } from '../../apps/cli/doctor/reviewers.js';
import { ownItemProblem } from '../../libs/review/decide.js';
import { askForLink, openReviews, signedIn } from '../console/visitor.js';
import { callsOnce } from '../support/bot.js';
import { resultsIn, test } from '../tools/office.js';

const desk = (reviewers, more = {}) => ({ chat: { platform: 'slack', chat: 'C2' }, reviewers, ...more });
const configOf = (selfApprove, binding = {}, top = desk(['U1', 'U2'])) => ({
  bindings: [{ platform: 'slack', chat: 'C1', users: '*', ...binding }],
  review: { selfApprove, desk: top },
});
const asker = { person: { id: 'U1', name: 'Ada' }, address: { platform: 'slack', chat: 'C1' }, dm: false };
const isRefused = (config, kind, action, id = 'slack:U1') =>
  ownItemProblem(config, { asker, subject: { kind } }, { action, by: { id } }) !== undefined;

test.for([
  ['tool', ['allow', 'pick'], ['deny']],
  ['answer', ['approve', 'edit'], ['reject', 'revise', 'rejudge']],
  ['question', ['answer'], ['reject']],
  ['effect', [], ['happened', 'did_not_happen']],
  ['sample', [], ['approve', 'reject']],
])('of their own %s, an asker is refused %j', ([kind, refused, open]) => {
  const all = [...refused, ...open];
  expect(all.filter((action) => isRefused(configOf(false), kind, action))).toEqual(refused);
  expect(all.filter((action) => isRefused(configOf(false), kind, action, 'slack:U2'))).toEqual([]);
  expect(all.filter((action) => isRefused(configOf(true), kind, action))).toEqual([]);
});

test.for([
  [false, undefined, true],
  [false, true, false],
  [true, false, true],
])("with selfApprove %s, a binding's desk may inherit it or set %s", ([top, selfApprove, refused]) => {
  expect(isRefused(configOf(top, { review: desk(['U1'], { selfApprove }) }), 'tool', 'allow')).toBe(refused);
});

test.for([
  ['two reviewers', configOf(false), undefined],
  ['one who may approve their own', configOf(true, {}, desk(['U1'])), undefined],
  ['one who is not heard', configOf(false, { users: ['U9'] }, desk(['U1'])), undefined],
  ['one, listed twice', configOf(false, {}, desk(['U1', 'U1'])), /U1 is its only reviewer/],
  ["one at a binding's desk", configOf(false, { review: desk(['U2']) }), /U2 is its only reviewer/],
  ['none', configOf(false, {}, null), /no reviewers/],
  ['a desk on another messenger', configOf(false, { platform: 'discord' }), /cannot recognise/],
])('doctor, on %s', ([, config, warning]) => {
  expect(checkReviewers(config).map(({ message }) => message)).toEqual(warning ? [expect.stringMatching(warning)] : []);
});

test('an asker is refused in the chat and in the console, where a second person picks', async ({
  startBot,
  office,
}) => {
  const config = ({ binding, review }) => ({
    ...office.config({ ask: ['office__pay'] }),
    review: { selfApprove: false },
    bindings: [{ ...binding, review }],
  });
  const main = callsOnce(['office__pay', { to: 'quince' }], ['office__pay', { to: 'sloe' }]);
  const s = await startBot('telegram', { config, main });
  const place = s.open('go');
  s.press(await s.card('Pick'), 'Pick', s.people.asker);
  await s.until(() => s.toldToPressers().some((text) => text.includes('another reviewer has to allow it')));
  expect(s.hasForm()).toBe(false);

  const [{ id }] = await openReviews(s);
  const own = await signedIn(s, askForLink(s, s.people.asker));
  expect(await own.post(`/reviews/${id}`, { action: 'allow' })).toMatchObject({
    status: 409,
    text: expect.stringContaining('review.selfApprove is false'),
  });
  expect(office.calls).toEqual([]);

  const second = await signedIn(s, askForLink(s));
  expect((await second.get(`/reviews/${id}`)).text).toMatch(/Call 1.*quince.*Call 2.*sloe.*Allow all.*Pick/s);
  await second.post(`/reviews/${id}`, { action: 'pick', input: '2: paid already' });
  await s.sees(place, 'alldone');
  expect(resultsIn(s)).toEqual([expect.stringContaining('paid already'), 'paid']);
});
