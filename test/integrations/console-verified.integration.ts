import { expect } from 'vitest';
import { inChromium, signIn } from '../console/chromium.js';
import { helpDesk } from '../console/help-desk.js';
import { SETTLE_MS } from '../console/inbox.js';
import { askForLink, consoleOf, operatorLink, signedIn } from '../console/visitor.js';
import { test } from '../support/bot.js';

inChromium(() => {
  test('a question is answered, kept, edited and retired, and no text is lost on the way', async ({ startBot }) => {
    const { s, reviews } = await helpDesk(startBot);
    const { id } = reviews.question;
    const { page, complaints } = await signIn(askForLink(s), { baseURL: consoleOf(s.bot), stoppedClock: true });
    const colleague = await signedIn(s, operatorLink(s));
    const stored = () => s.sql('SELECT question, answer FROM verified_answer');
    const drafts = () => page.evaluate('localStorage.length');
    const leaveBy = (act) => Promise.all([page.waitForEvent('load'), act()]);
    async function confirm() {
      await page.clock.runFor(SETTLE_MS);
      await leaveBy(() => page.keyboard.press('Control+Enter'));
    }
    async function write(text) {
      await page.keyboard.press('e');
      await page.keyboard.press('Control+a');
      await page.keyboard.type(text);
    }

    await page.goto(`/reviews/${id}`);
    await write('Behind the office.');
    await confirm();
    await leaveBy(() => page.getByRole('link', { name: 'Keep as a verified answer' }).click());
    await write('Is there parking?\n');
    await page.keyboard.press('Control+Enter');
    await page.goto('/reviews');
    expect(await stored()).toEqual([]);
    await leaveBy(() => page.locator('#other-drafts a').click());
    await page.keyboard.press('e');
    await confirm();
    expect([await stored(), await drafts()]).toEqual([
      [{ question: 'Is there parking?', answer: 'Behind the office.' }],
      0,
    ]);

    // The draft is older than the colleague's edit, though the page is newer.
    await leaveBy(() => page.getByRole('link', { name: 'Edit or retire it' }).click());
    await write('In the yard.');
    const version = await page.locator('[name=version]').first().inputValue();
    await colleague.post(`/verified/${id}`, { version, question: 'Where do I park?', input: 'In the garage.' });
    await page.reload();
    await page.keyboard.press('e');
    await confirm();
    expect(await page.getByRole('alert').innerText()).toContain('has changed this answer');
    expect(await stored()).toMatchObject([{ answer: 'In the garage.' }]);
    await page.keyboard.press('e');
    await confirm();
    expect([await stored(), await drafts()]).toEqual([[{ question: 'Where do I park?', answer: 'In the yard.' }], 0]);

    await write('Nowhere.');
    await page.locator('summary', { hasText: 'Retire' }).click();
    await page.clock.runFor(SETTLE_MS);
    for (const key of ['Enter', 'Space', 'Control+Enter']) await page.keyboard.press(key);
    expect(await stored()).toHaveLength(1);
    await page.getByRole('button', { name: 'Retire it anyway' }).focus();
    await confirm();
    expect(await stored()).toEqual([]);
    await page.goto(`/verified/${id}`);
    expect(await page.locator('textarea:visible').inputValue()).toBe('Nowhere.');
    expect(complaints.filter((each) => !/status of 40[49]/.test(each))).toEqual([]);
  });
});
