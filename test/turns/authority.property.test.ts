// A turn acts for one person, and sees only what that person may. Set TEST_SEED to play other conversations.
import { expect } from 'vitest';
import { test } from '../support/bot.js';
import { checkPlan } from './authority/check.js';
import { coverageOf } from './authority/coverage.js';
import { breachesIn } from './authority/oracle.js';
import { PEOPLE, plans } from './authority/plan.js';
import { play } from './authority/play.js';

test('in random conversations, no secret reaches the wrong request and no effect the wrong name', {
  timeout: 300_000,
}, async ({ startBot }) => {
  await checkPlan(startBot, plans({ conversations: 16, rounds: 9 }), coverageOf);
});

test('the oracle finds the leak when the config does not say that mail is personal', async ({ startBot }) => {
  const [owner, colleague] = Object.keys(PEOPLE);
  const say = (by, ...steps) => [{ do: 'say', by, steps, fate: 'pass' }];
  const plan = { conversations: [[say(owner, 'mail'), say(colleague)]], restarts: [] };
  expect(breachesIn(await play(startBot, plan, { effect: 'read' }))).toEqual(
    ['main', 'judge'].map((role) =>
      expect.stringMatching(`^a ${role} request for ${colleague} .* secret-mail-${owner}`),
    ),
  );
});
