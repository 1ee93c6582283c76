import { expect } from 'vitest';
import { FAIL, test, toolResults, verdict } from '../support/bot.js';
import { inChromium, signIn } from './chromium.js';
import { consoleOf, openReviews, operatorLink } from './visitor.js';

const MARKUP = '</textarea><img src=x onerror=alert(1)><script>alert(2)</script>';

inChromium(() => {
  test('on a dark phone every page fits, markup stays text, and attempts are compared', async ({ startBot }) => {
    const main = (request, n) =>
      toolResults(request).length === 0
        ? { toolCalls: [{ name: 'read_file', input: { path: MARKUP } }] }
        : { text: `${MARKUP} It is ${n === 2 ? 'red' : 'blue'} ${'w'.repeat(300)}` };
    const s = await startBot('telegram', {
      main,
      judge: (_, n) => (n === 1 ? FAIL : verdict({ passed: false, misses: [MARKUP] })),
    });
    s.open(`${MARKUP} \u202e`);
    const [{ id, session_id: sessionId }] = await openReviews(s);
    const { page, complaints } = await signIn(operatorLink(s), {
      viewport: { width: 375, height: 700 },
      colorScheme: 'dark',
    });

    const records = [`/reviews/${id}`, `/sessions/${sessionId}`];
    for (const path of [
      '/',
      '/reviews',
      `/sessions?q=${encodeURIComponent(MARKUP)}`,
      '/schedules',
      '/agents',
      '/judges',
      ...records,
    ]) {
      await page.goto(consoleOf(s.bot) + path);
      expect(await page.evaluate('document.documentElement.scrollWidth'), path).toBe(375);
      expect(await page.locator('main img, main script').count(), path).toBe(0);
      if (!records.includes(path)) continue;
      expect(await page.locator('article').innerText()).toContain(`${MARKUP} ⟨U+202E⟩`);
      expect(await page.locator('del, ins').allInnerTexts()).toEqual(['red', 'blue']);
    }
    expect(await page.evaluate('getComputedStyle(document.body).backgroundColor')).toBe('rgb(18, 19, 23)');
    expect(complaints).toEqual([]);

    await page.locator('summary', { hasText: 'read_file' }).click();
    s.press(await s.card('Reject'), 'Reject');
    await page.getByText('Rejected by').waitFor();
    expect(await page.locator('.code').first().isVisible()).toBe(true);
    await s.bot.stop();
    await page.getByText('cannot be reached').waitFor();
  });
});
