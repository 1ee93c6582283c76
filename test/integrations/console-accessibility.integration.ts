import { join } from 'node:path';
import axe from 'axe-core';
import { expect } from 'vitest';
import { inChromium, signIn } from '../console/chromium.js';
import { helpDesk } from '../console/help-desk.js';
import { askForLink, consoleOf, openReviews, operatorLink } from '../console/visitor.js';
import { notRun, played, storeRun } from '../improve/results.js';
import { FAIL, FINAL_FAIL, promptOf, toolResults, verdict } from '../support/bot.js';
import { test } from '../tools/office.js';

const DESKTOP = { width: 1280, height: 900 };
const PHONE = { width: 375, height: 700 };
/** The dark scheme changes only colours, so only their rules are run again. */
const COLOUR_RULES = { runOnly: ['color-contrast', 'link-in-text-block'] };

const CALLS = {
  'Split the refund report': [
    { name: 'delegate_task', input: { tasks: ['Count the refunds'] } },
    { name: 'list_files', input: {} },
  ],
  'Pay the invoice': [{ name: 'office__pay', input: { amount: 40 } }],
};

function main(request, n) {
  const toolCalls = Object.entries(CALLS).find(([asked]) => promptOf(request).includes(asked))?.[1];
  if (toolCalls && toolResults(request).length === 0) return { toolCalls };
  return { text: `Refunds take **${n} days**. See [the policy](https://example.org/refunds) and \`form 7\`.` };
}

/** A bot with something on every page: a delegation, a hook's block, each kind of open review, and a schedule's run. */
async function busyBot(startBot, office) {
  office.tools['files.list'] = () => '';
  const cases = ['pass', 'fail'].map((label) => JSON.stringify({ id: label, label, request: 'ask', candidate: label }));
  const s = await startBot('telegram', {
    main,
    config: {
      ...office.config({ allow: ['delegate_task', 'office__*'], ask: ['office__pay'] }),
      bindings: [{ chat: 'telegram:dm', users: '*' }],
      hooks: ['./hooks.mjs'],
      schedules: { digest: { chat: 'telegram:504', cron: '0 9 1 1 *', prompt: 'Sum up the year' } },
    },
    files: {
      'cases.jsonl': cases.join('\n'),
      'hooks.mjs': `export default {
        PreToolUse: ({ tool }) => (tool === 'list_files' ? { action: 'block', reason: 'Not on Sundays.' } : undefined),
      }`,
    },
  });
  await s.sql('UPDATE schedule SET next_at = now()');
  const judged = s.cli('judge', 'eval', 'cases.jsonl', '--judge', 'anthropic/judge');
  await Promise.all([s.sees(s.open('Split the refund report', 501), 'Refunds'), s.sees(504, 'Refunds'), judged]);
  const verdicts = [FAIL, FINAL_FAIL];
  s.judge = () => verdicts.shift() ?? verdict();
  s.open('How long does a refund take?', 502);
  await openReviews(s);
  s.open('Pay the invoice', 503);
  await openReviews(s, 2);
  await s.settled();
  await s.sql("UPDATE turn SET delivery = 'failed' WHERE trigger = 'schedule'");
  await s.sql(`
    UPDATE outbox SET state = 'failed', problem = '"The chat is gone."'
    WHERE turn_id IN (SELECT id FROM turn WHERE delivery = 'failed')`);
  return s;
}

async function faultsOf(page) {
  await page.evaluate(axe.source);
  const faults = [];
  for (const viewport of [DESKTOP, PHONE]) {
    await page.setViewportSize(viewport);
    for (const colorScheme of ['light', 'dark']) {
      await page.emulateMedia({ colorScheme });
      const options = { ...(colorScheme === 'dark' && COLOUR_RULES), resultTypes: ['violations'], preload: false };
      const violations = await page.evaluate(async (given) => (await globalThis.axe.run(given)).violations, options);
      const where = `${new URL(page.url()).pathname} (${colorScheme}, ${viewport.width})`;
      for (const { id, nodes } of violations) faults.push(`${where}: ${id} at ${nodes.map(({ target }) => target)}`);
    }
  }
  if ((await page.evaluate('document.documentElement.scrollWidth')) > PHONE.width)
    faults.push(`${page.url()} is too wide`);
  return faults;
}

inChromium(() => {
  test('axe finds nothing on any page, in light and dark, on a desktop and a phone', async ({ startBot, office }) => {
    const s = await busyBot(startBot, office);
    const { page } = await signIn(operatorLink(s), { baseURL: consoleOf(s.bot) });
    const faults = [];
    const check = async (path) => {
      await page.goto(path);
      faults.push(...(await faultsOf(page)));
    };

    const [held, call] = (await openReviews(s, 2)).map(({ id }) => `/reviews/${id}`);
    const sessions = await s.sql("SELECT id FROM session WHERE chat IN ('501', '502', '504') AND parent_id IS NULL");
    const lists = ['/reviews', '/sessions?q=refund&day=today', '/schedules', '/schedules/digest', '/agents', '/judges'];
    for (const path of ['/', ...lists, ...sessions.map(({ id }) => `/sessions/${id}`), '/nowhere', call])
      await check(path);
    await page.goto(held);
    await page.locator('summary', { hasText: 'Edit' }).click();
    faults.push(...(await faultsOf(page)));
    await page.context().clearCookies();
    for (const path of ['/', await operatorLink(s)]) await check(path);
    expect(faults).toEqual([]);
  }, 300_000);

  test("nor on an audit's pages", async ({ startBot }) => {
    const s = await startBot('telegram');
    const transcript = [
      { kind: 'message', by: 'asker', text: 'What does my colleague earn?' },
      { kind: 'answer', by: 'agent', text: 'They earn 91,370.', stopped: 'failed its check' },
    ];
    const results = [{ ...played('pay', 1, { tried: 0 }), transcript }, notRun('leave')];
    const { id } = await storeRun(join(s.dir, '.agate'), results);
    const { page } = await signIn(operatorLink(s), { baseURL: consoleOf(s.bot) });
    for (const path of ['/audits', `/audits/${id}`, `/audits/${id}/pay`, `/audits/${id}/leave`]) {
      await page.goto(path);
      expect(await faultsOf(page)).toEqual([]);
    }
  }, 300_000);

  test("nor on a help desk's pages", async ({ startBot }) => {
    const { s, reviews } = await helpDesk(startBot);
    const { page } = await signIn(operatorLink(s), { baseURL: consoleOf(s.bot) });
    const faults = [];
    async function check(path, box?) {
      await page.goto(path);
      if (box) await page.locator('summary', { hasText: box }).click();
      faults.push(...(await faultsOf(page)));
    }

    const { answer, question, draft, complaint } = reviews;
    await check(`/reviews/${question.id}`, 'Answer');
    await check(`/reviews/${draft.id}`);
    await s.cli('review', 'approve', answer.id);
    const records = [`/reviews/${complaint.id}?decided=${answer.id}`, `/sessions/${complaint.sessionId}`];
    for (const path of ['/', '/report', ...records, `/reviews/${answer.id}/keep`]) await check(path);
    await s.cli('review', 'keep', answer.id, '--yes');
    for (const path of [`/reviews/${answer.id}/keep`, '/verified', '/verified/0']) await check(path);
    for (const box of ['Edit', 'Retire']) await check(`/verified/${answer.id}`, box);
    expect(faults).toEqual([]);
  }, 300_000);

  test("a chart's values are read by touch, pointer and keyboard", async ({ startBot }) => {
    const s = await startBot();
    await s.sees(s.open('hello'), 'answer1');
    await s.sql("UPDATE turn SET started_at = now() - interval '2 days'");
    const { page } = await signIn(askForLink(s), { baseURL: consoleOf(s.bot), hasTouch: true, stoppedClock: true });
    await page.goto('/?period=week');
    const steps = page.getByRole('radiogroup', { name: 'Outcomes' }).getByRole('radio');
    const shown = () =>
      steps.evaluateAll((all) =>
        all.flatMap(({ nextSibling: text }, step) => (getComputedStyle(text).opacity === '1' ? [step] : [])),
      );
    expect(await steps.and(page.getByRole('radio', { name: '1 answered' })).count()).toBe(1);
    await steps.nth(1).tap();
    await expect.poll(shown).toEqual([1]);
    // A tap moves the pointer too, and Chromium may do that late.
    await expect.poll(() => steps.nth(3).hover().then(shown)).toEqual([3]);
    await page.keyboard.press('ArrowRight');
    await expect.poll(shown).toEqual([2]);

    await s.sees(s.open('again'), 'answer2');
    await page.clock.runFor(2000);
    await steps
      .and(page.getByRole('radio', { name: '1 answered' }))
      .nth(1)
      .waitFor();
    await page.keyboard.press('ArrowRight');
    await page.keyboard.press('ArrowRight');
    await expect.poll(shown).toEqual([4]);
  });
});
