// The authority property, for bots, webhooks and each person's credentials. Set TEST_SEED to play other conversations.
import { test } from '../support/bot.js';
import { checkPlan } from './authority/check.js';
import { onCallCoverageOf } from './authority/coverage.js';
import { onCallPlans } from './authority/plan.js';

test("in the threads of alerts, each sender acts under their own name, and with nobody else's token or secret", {
  timeout: 300_000,
}, async ({ startBot }) => {
  await checkPlan(startBot, onCallPlans('webhook', 'webhook', 'webhook', 'bot'), onCallCoverageOf);
});
