import { chromium } from 'playwright-core';
import { expect, onTestFinished } from 'vitest';
import { consoleOf, linkIn, openReviews } from '../console/visitor.js';
import { FINAL_FAIL, PLATFORMS, test } from '../support/bot.js';
import { freePort } from '../support/redis.js';
import { startNginx } from './nginx.js';
import { pathOf } from './programs.js';

const HOST = 'agate.test';

/** A browser for which that one name resolves, to loopback, and which trusts that one certificate. */
async function openPage(keyHash) {
  const args = [
    `--host-resolver-rules=MAP ${HOST} 127.0.0.1, MAP * ~NOTFOUND`,
    `--ignore-certificate-errors-spki-list=${keyHash}`,
    '--no-proxy-server',
  ];
  const browser = await chromium.launch({ executablePath: await pathOf('chromium'), args });
  onTestFinished(() => browser.close());
  return browser.newPage();
}

/** Sends `!console` as the reviewer, and returns the DM. */
function askForLink(s, platform) {
  const user = s.people.reviewer;
  return platform === 'telegram'
    ? s.open('!console', user)
    : s.server.say({ user, dm: true, text: '!console' }).channel;
}

test.for(PLATFORMS)(
  'a reviewer on %s follows a card, signs in and decides, through nginx',
  async (platform, { startBot }) => {
    const port = await freePort();
    const url = `https://${HOST}:${port}`;
    const s = await startBot(platform, {
      process: true,
      judge: () => FINAL_FAIL,
      config: { console: { port: 0, url } },
    });
    const upstream = await s.until(() => consoleOf(s.bot));
    const page = await openPage(await startNginx({ host: HOST, port, upstream }));
    const cardLink = async () => {
      const [{ id }] = await openReviews(s);
      return /https:[\w./:]+\/reviews\/[0-9a-f]+/.exec((await s.deskShows(`/reviews/${id}`)).text)[0];
    };

    const place = s.open('first question');
    const item = await cardLink();
    expect((await page.goto(item)).status()).toBe(401);
    await page.goto(linkIn(await s.sees(askForLink(s, platform), 'token=')));
    await page.getByRole('button', { name: 'Sign in' }).click();
    await page.waitForURL(item);
    expect(await page.context().cookies()).toContainEqual(
      expect.objectContaining({ name: 'agate_console', domain: HOST, secure: true, httpOnly: true }),
    );

    await page.getByRole('button', { name: 'Approve' }).click();
    await s.sees(place, 'answer1');
    await s.deskShows('Approved by');

    s.say(place, 'second question');
    await page.goto(await cardLink());
    await page.locator('summary', { hasText: 'Edit' }).click();
    const box = page.getByRole('textbox', { name: 'The text to send instead' });
    await box.fill('Forty two');
    await page.getByRole('button', { name: /^Send/ }).click();
    await s.sees(place, 'Forty two');
    await s.settled();

    expect([s.count(place, 'answer1'), s.count(place, 'answer2')]).toEqual([1, 0]);
    const by = { id: `${platform}:${s.people.reviewer}` };
    expect(await s.events('decision')).toMatchObject([
      { decision: { action: 'approve', by } },
      { decision: { action: 'edit', by } },
    ]);
    expect((await page.goto(`${url}/metrics`)).status()).toBe(404);
  },
);
