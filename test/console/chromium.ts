import { chromium } from 'playwright-core';
import { afterAll, beforeAll, describe, onTestFinished } from 'vitest';
import { findProgram } from '../../libs/programs/find.js';

const executablePath = await findProgram('chromium');
if (!executablePath) console.warn('The browser tests are skipped, since `chromium` is not on PATH. Debian has it.');

/** No name resolves, so the browser itself reaches nothing but loopback. */
const args = ['--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'];

let browser;

/** A suite whose tests share one browser. */
export const inChromium = (suite) =>
  describe.skipIf(!executablePath)('in Chromium', () => {
    beforeAll(async () => {
      browser = await chromium.launch({ executablePath, args });
    });
    afterAll(() => browser?.close());
    suite();
  });

export async function followLink(page, link) {
  await page.goto(await link);
  await page.getByRole('button', { name: 'Sign in' }).click();
  await page.waitForURL((url) => url.pathname !== '/sign-in');
}

/**
 * Signs in with a profile of its own. `complaints` are errors, breaches of the content security policy among them.
 * With `stoppedClock`, the page's time passes only by `page.clock.runFor`.
 */
export async function signIn(link, { stoppedClock = false, ...options } = {}) {
  const context = await browser.newContext(options);
  onTestFinished(() => context.close());
  if (stoppedClock) {
    await context.clock.install({ time: Date.now() - 3_600_000 });
    await context.clock.pauseAt(Date.now());
  }
  const page = await context.newPage();
  const complaints = [];
  page.on('pageerror', (error) => complaints.push(error.message));
  page.on('console', (message) => message.type() === 'error' && complaints.push(message.text()));
  await followLink(page, link);
  return { page, complaints };
}
