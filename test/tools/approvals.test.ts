import { expect } from 'vitest';
import { callsOnce } from '../support/bot.js';
import { resultsIn, test } from './office.js';

const ASK = { allow: ['office__look'], ask: ['office__pay'] };
const pays = callsOnce(['office__pay', { to: 'acme' }]);

test('a call waits across a restart, and runs once however often it is allowed', async ({ startBot, office }) => {
  const main = callsOnce(['office__look', {}], ['office__pay', { to: 'acme' }]);
  const s = await startBot('telegram', { config: office.config(ASK), main });
  const place = s.open('go');
  const card = await s.card('Allow');
  await s.sees(place, 'approval to use office__pay');
  await s.settled();
  await s.restart();
  expect(office.count('pay')).toBe(0);

  s.press(card, 'Allow');
  s.press(card, 'Allow', s.people.asker);
  await s.sees(place, 'alldone');
  await s.settled();
  expect(office.calls).toEqual([
    { name: 'look', args: {} },
    { name: 'pay', args: { to: 'acme' } },
  ]);
  expect((await s.events('tool_call')).at(-1).rule).toMatch(/^ask: office__pay, allowed by telegram:/);
});

test.for([
  ['Deny', 'stays', ASK, /not approved/, /denied by telegram:/],
  ['Deny', 'is loosened', { allow: ['office__*'] }, /not approved/, /denied by telegram:/],
  ['Allow', 'is tightened', { deny: ['office__pay'] }, /not allowed/, /^deny: office__pay$/],
])(
  'after %s, if the policy %s meanwhile, the call is not run',
  async ([label, , policy, advice, rule], { startBot, office }) => {
    const s = await startBot('telegram', { config: office.config(ASK), main: pays });
    const place = s.open('go');
    const card = await s.card(label);
    await s.settled();
    await s.restart('stop', () => s.configure(office.config(policy)));
    s.press(card, label);
    await s.sees(place, 'alldone');
    expect(office.calls).toEqual([]);
    expect(resultsIn(s)).toEqual([expect.stringMatching(advice)]);
    expect((await s.events('tool_call')).at(-1)).toMatchObject({ status: 'denied', rule: expect.stringMatching(rule) });
  },
);

test('an allowed call is parked for a server that is not yet back after a restart', async ({ startBot, office }) => {
  const s = await startBot('telegram', { config: office.config(ASK), main: pays });
  const place = s.open('go');
  const card = await s.card('Allow');
  await s.settled();
  office.isOpen = false;
  await s.restart();
  s.press(card, 'Allow');
  await s.until(async () => (await s.sql(`SELECT FROM turn WHERE waiting_for = 'lock'`)).length > 0);
  office.isOpen = true;
  await s.sees(place, 'alldone');
  expect(resultsIn(s)).toEqual(['paid']);
});

test('an approval does not cover the same call made again', async ({ startBot, office }) => {
  const main = (_, n) =>
    n > 2 ? { text: 'alldone' } : { toolCalls: [{ name: 'office__pay', input: { to: 'acme' } }] };
  const s = await startBot('telegram', { config: office.config(ASK), main });
  const place = s.open('go');
  s.press(await s.card('Allow'), 'Allow');
  await s.deskShows('Allowed by');
  s.press(await s.card('Deny'), 'Deny');
  await s.sees(place, 'alldone');
  expect(resultsIn(s)).toEqual(['paid', expect.stringContaining('not approved')]);
});

test('a card shows the arguments whole and as text, with invisible characters spelt out', async ({
  startBot,
  office,
}) => {
  const args = { to: 'acme\u202e\u200b', memo: `<b>*bold*</b> ${'word '.repeat(1000)}lastword` };
  const s = await startBot('telegram', { config: office.config(ASK), main: callsOnce(['office__pay', args]) });
  s.open('go');
  await s.card('Allow');
  const shown = s
    .desk()
    .map(({ text }) => text)
    .join('');
  expect(shown).toContain('acme⟨U+202E⟩⟨U+200B⟩');
  expect(shown).toMatch(/<b>\*bold\*<\/b>.*lastword/s);
  expect(shown.match(/\bword\b/g)).toHaveLength(1000);
});

test('a conversation that waits holds no lane, and /stop withdraws its call', async ({ startBot, office }) => {
  const s = await startBot('telegram', { config: { ...office.config(ASK), lanes: { global: 1 } }, main: pays });
  const place = s.open('go');
  await s.card('Allow');
  s.main = () => ({ text: 'meanwhile' });
  await s.sees(s.open('hello', s.people.reviewer), 'meanwhile');

  s.say(place, '!stop');
  expect((await s.deskShows('Withdrawn')).buttons).toEqual([]);
  await s.settled();
  expect(office.calls).toEqual([]);
});

test('a wait in the middle of a batch does not lift the limit on its size', async ({ startBot, office }) => {
  const look = ['office__look', {}];
  const main = callsOnce(...Array(62).fill(look), ['office__pay', {}], look, look);
  const s = await startBot('telegram', { config: office.config(ASK), main });
  const place = s.open('go');
  s.press(await s.card('Allow'), 'Allow');
  await s.sees(place, 'alldone');
  expect(resultsIn(s).slice(62)).toEqual(['paid', 'seen', 'Make at most 64 calls at once.']);
});
