import fc from 'fast-check';
import { expect } from 'vitest';
import { inChromium } from '../console/chromium.js';
import { openInbox, SETTLE_MS } from '../console/inbox.js';
import { test } from '../support/bot.js';

const SEED = Number(process.env.TEST_SEED ?? 1);
const STEPS = 20;

/** Ordinary typing, in which the shortcuts and the keys that press buttons are common. */
const typing = fc.array(fc.constantFrom(...'aaxxgerjkno.', 'Space', 'Space', 'Enter', 'Enter', 'Tab', 'Tab'), {
  minLength: 4,
  maxLength: 10,
});
const steps = fc.record({
  kind: fc.constantFrom('type', 'type', 'write', 'write', 'decide', 'colleague', 'move'),
  keys: typing,
  box: fc.constantFrom('Edit', 'Revise'),
  label: fc.constantFrom('Approve', 'Reject'),
  byKeyboard: fc.boolean(),
  delayMs: fc.constantFrom(0, 100, SETTLE_MS, 2500),
  pick: fc.nat(),
});

inChromium(() => {
  test('random typing, clicking and delays decide only what was meant, and lose no text', { timeout: 300_000 }, async ({
    startBot,
  }) => {
    const inbox = await openInbox(startBot, 3);
    const { s, page, items, add, visit, read, press, leaveBy, box, button, centreOf, slowDown, decisions } = inbox;
    const open = [...items];
    const meant = [];
    const written = [];
    let shown = open[0];

    /** Typing may have followed a link, whose page can cut this visit short. */
    async function turnTo(item) {
      shown = item;
      await s.until(() => visit(item).catch(() => undefined), 'the item to open');
    }
    async function close(item) {
      open.splice(open.indexOf(item), 1);
      open.push(await add());
    }

    const acts = {
      async type({ keys }) {
        await press(...keys);
        await turnTo(shown);
      },
      async write({ box: name, keys, byKeyboard }, at) {
        await press('Escape');
        if (byKeyboard || (await page.locator('details[open]', { has: box(name) }).count()))
          await press(name[0].toLowerCase());
        else await box(name).click();
        written.push({ item: shown, text: `a note ${at};` });
        await page.keyboard.type(written.at(-1).text);
        if (keys[0] === 'Tab') await acts.type({ keys });
      },
      /** One deliberate decision on a slow network, and then impatience, on this page and on the next. */
      async decide({ label, byKeyboard, delayMs }) {
        await read();
        const isAsked = (await page.locator('.unsent').count()) > 0;
        if (isAsked) {
          await button(label).click();
          await read();
        }
        const target = button(isAsked ? `${label} anyway` : label);
        const spot = await centreOf(target);
        await target.focus();
        const act = () => (byKeyboard ? press('Control+Enter', 'Control+Enter') : page.mouse.dblclick(...spot));
        const release = await slowDown();
        meant.push({ id: shown.id, action: label.toLowerCase() });
        await act();
        await press('x', 'Control+Enter');
        await leaveBy(release);
        await page.clock.runFor(Math.min(delayMs, SETTLE_MS - 1));
        await page.mouse.click(...(await centreOf(button(label))));
        await press('a', 'Control+Enter');
        await close(shown);
        await turnTo(open[0]);
      },
      async colleague({ keys }) {
        await inbox.colleagueRejects(shown);
        await page.clock.runFor(2000);
        await press(...keys);
        await close(shown);
        await turnTo(open[0]);
      },
      move: ({ pick }) => turnTo(open[pick % open.length]),
    };

    for (const [at, step] of fc.sample(steps, { seed: SEED, numRuns: STEPS, unbiased: true }).entries()) {
      await page.clock.runFor(step.delayMs);
      await acts[step.kind](step, at);
      expect(await decisions(), `step ${at}: ${JSON.stringify(step)}`).toEqual(meant);
    }

    for (const { item, text } of written) {
      if (item !== shown) await turnTo(item);
      const kept = await page.locator('textarea').evaluateAll((fields) => fields.map(({ value }) => value));
      expect(kept.join()).toContain(text);
    }
    expect(inbox.posts).toHaveLength(meant.length);
    expect(Math.min(meant.length, written.length)).toBeGreaterThan(0);
  });
});
