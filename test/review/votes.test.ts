import { expect } from 'vitest';
import { test } from '../support/bot.js';
import { startHelpDesk } from '../support/help-desk.js';

test('each person has one vote, and the desk has a card while any is against', async ({ startBot }) => {
  const s = await startHelpDesk(startBot, 'telegram', { handbook: true, binding: { feedback: true } });
  const answer = await s.message(s.ask('asker', 'find: parental leave'), 'didfind');
  const decisions = async () =>
    (await s.sql('SELECT decision FROM review ORDER BY created_at')).map(
      ({ decision }) => JSON.parse(decision)?.action ?? 'open',
    );
  const exported = async () =>
    ((await s.cli('review', 'export')).stdout.match(/.+/g) ?? []).map((line) => JSON.parse(line));
  /** Gives the votes that then stand, and what has become of each card. */
  async function vote(who, label) {
    const before = s.server.toasts.length;
    s.vote(who, answer, label);
    await s.until(() => s.server.toasts.length > before);
    const votes = await s.sql('SELECT helpful FROM vote ORDER BY voter');
    return [votes.map(({ helpful }) => (helpful ? '👍' : '👎')).join(''), ...(await decisions())].join(' ');
  }

  expect(await vote('stranger', '👎')).toBe('');
  expect(s.server.toasts.at(-1)).toContain('Only those whom I answer');
  expect(await vote('asker', '👍')).toBe('👍');
  expect(await vote('asker', '👎')).toBe('👎 open');
  expect(await vote('asker', '👎')).toBe('👎 open');
  expect(await vote('reviewer', '👎')).toBe('👎👎 open');
  expect(await exported()).toMatchObject([
    { label: 'fail', candidate: 'didfind [S1]', citations: [{ number: 1, document: 'leave.md' }] },
  ]);
  expect(await vote('asker', '👍')).toBe('👍👎 open');
  expect(await vote('reviewer', '👍')).toBe('👍👍 withdraw');

  // One who votes to and fro neither fills the desk nor keeps another's vote from it.
  for (const label of ['👎', '👍', '👎', '👍', '👎']) await vote('asker', label);
  expect(await vote('asker', '👍')).toBe('👍👍 withdraw withdraw open');
  expect(await exported()).toEqual([]);
  expect(await vote('reviewer', '👎')).toBe('👍👎 withdraw withdraw open');
  await s.settled();
  s.press(await s.card('Right'), 'Right');
  await s.deskShows('Labelled right');
  expect(await exported()).toMatchObject([{ label: 'pass' }]);
});
