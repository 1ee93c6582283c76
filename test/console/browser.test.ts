import { chromium } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, onTestFinished } from 'vitest';
import { findProgram } from '../../libs/programs/find.js';
import { FAIL, FINAL_FAIL, promptOf, test, toolResults, verdict } from '../support/bot.js';
import { askForLink, consoleOf, openReviews, operatorLink } from './visitor.js';

const executablePath = await findProgram('chromium');
if (!executablePath) console.warn('The browser tests are skipped, since `chromium` is not on PATH. Debian has it.');

/** No name resolves, so the browser itself reaches nothing but loopback. */
const args = ['--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'];
const MARKUP = '</textarea><img src=x onerror=alert(1)><script>alert(2)</script>';

describe.skipIf(!executablePath)('in Chromium', () => {
  let browser;
  beforeAll(async () => {
    browser = await chromium.launch({ executablePath, args });
  });
  afterAll(() => browser?.close());

  /** `complaints` are errors, breaches of the content security policy among them. */
  async function signIn(link, options = {}) {
    const page = await browser.newPage(options);
    onTestFinished(() => page.close());
    const complaints = [];
    page.on('pageerror', (error) => complaints.push(error.message));
    page.on('console', (message) => message.type() === 'error' && complaints.push(message.text()));
    await page.goto(await link);
    await page.getByRole('button', { name: 'Sign in' }).click();
    await page.waitForURL((url) => url.pathname !== '/sign-in');
    return { page, complaints };
  }

  test('the inbox fills live and is worked by keyboard alone, under the name of its reviewer', async ({ startBot }) => {
    const s = await startBot('telegram', {
      judge: () => FINAL_FAIL,
      config: { bindings: [{ chat: 'telegram:dm', users: '*' }] },
    });
    const { page, complaints } = await signIn(askForLink(s));
    const ids = [];
    for (const user of [501, 502, 503]) {
      s.open(`question ${user}`, user);
      ids.push((await openReviews(s, ids.length + 1)).at(-1).id);
    }
    const press = async (keys, lands) => {
      for (const key of keys) await page.keyboard.press(key);
      await page.waitForURL((url) => url.pathname === lands);
    };
    await page.getByText('question 503').waitFor();
    await press(['j'], `/reviews/${ids[0]}`);
    await press(['x', 'j'], `/reviews/${ids[1]}`);
    await press(['a', 'Enter'], `/reviews/${ids[2]}`);
    await s.sees(502, 'answer2');

    for (const key of ['e', 'Control+a']) await page.keyboard.press(key);
    await page.keyboard.type('just ask\nagain');
    s.open('question 504', 504);
    await page.getByText('question 504').waitFor();
    const [, , fourth] = await openReviews(s, 3);
    await press(['Control+Enter'], `/reviews/${fourth.id}`);
    await s.sees(503, 'just ask\nagain');

    s.judge = () => verdict();
    await page.keyboard.press('r');
    await page.keyboard.type('name the account');
    await press(['Control+Enter'], `/reviews/${ids[0]}`);
    await s.sees(504, 'answer5');
    expect(promptOf(s.asked('main').at(-1))).toContain('name the account');
    await press(['x', 'Enter'], '/reviews');

    const decisions = (await s.events('decision')).map(({ decision: { action, by } }) => `${action} ${by.id}`);
    expect(decisions).toEqual(
      ['approve', 'edit', 'revise', 'reject'].map((action) => `${action} telegram:${s.people.reviewer}`),
    );
    expect(complaints).toEqual([]);
  });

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
