import { describe, expect } from 'vitest';
import { followLink, inChromium } from '../console/chromium.js';
import { openInbox, SETTLE_MS } from '../console/inbox.js';
import { askForLink } from '../console/visitor.js';
import { callsOnce, promptOf, test, verdict } from '../support/bot.js';

const NOTHING_STORED = '[{},{}]';

inChromium(() => {
  describe('deciding', () => {
    test('an empty inbox opens its first item, and is worked by keyboard alone', async ({ startBot }) => {
      const { s, page, complaints, items, add, shows, read, press, leaveBy, decisions, stored } = await openInbox(
        startBot,
        0,
      );
      for (let n = 0; n < 4; n++) await add();
      await leaveBy(() => page.clock.runFor(2000));
      expect(await page.locator('article').innerText()).toContain('question 501');
      const confirm = async () => {
        await read();
        await leaveBy(() => press('Control+Enter'));
      };

      await leaveBy(() => press('x', 'j'));
      await press('a');
      await confirm();
      await s.sees(502, 'answer2');

      await press('e');
      await page.keyboard.type(', just ask\nagain');
      await add();
      await shows('question 505');
      await confirm();
      await s.sees(503, 'answer3, just ask\nagain');

      s.judge = () => verdict();
      await press('r');
      await page.keyboard.type('name the account');
      await confirm();
      await s.sees(504, 'answer6');
      expect(promptOf(s.asked('main').at(-1))).toContain('name the account');

      await press('a', 'Tab', 'Tab', 'Tab');
      await confirm();
      expect((await decisions()).map(({ id, action }) => [id, action])).toEqual(
        ['approve', 'edit', 'revise', 'reject'].map((action, at) => [items[at + 1].id, action]),
      );
      expect(await stored()).toBe(NOTHING_STORED);
      expect(complaints).toEqual([]);
    });

    test('a second click, quick or slow, does not land on the control that a box has moved under it', async ({
      startBot,
    }) => {
      const { page, posts, read, press, box, field } = await openInbox(startBot, 1);
      await read();
      for (const [name, clickCount] of [
        ['Revise', 2],
        ['Edit', 1],
      ]) {
        const { x, y, width, height } = await box(name).boundingBox();
        await page.mouse.move(x + width / 2, y + height / 2);
        for (const count of [1, clickCount]) {
          await page.mouse.down({ clickCount: count });
          await page.mouse.up({ clickCount: count });
        }
        await page.keyboard.type('typed');
        expect(await field().getAttribute('data-action')).toBe(name.toLowerCase());
        expect(await field().inputValue()).toContain('typed');
        await press('Escape');
      }
      expect(posts).toEqual([]);
    });

    test('typing goes into the box that was opened, and decides nothing anywhere', async ({ startBot }) => {
      const { page, posts, read, press, box, field, button } = await openInbox(startBot, 1, {
        bot: { judge: () => ({ status: 401 }) },
      });
      await read();
      await page.keyboard.type('a good answer, just a bit long\n');
      expect(await field().count()).toBe(0);

      for (const name of ['Approve', 'Reject', 'Judge again', 'Judge all unjudged again', 'Sign out']) {
        await button(name).focus();
        await press('Enter', 'Space', 'Shift+Enter');
      }
      expect(await page.locator('#hint').innerText()).toContain('Ctrl+Enter');

      for (const [name, before] of [
        ['Revise', ''],
        ['Edit', 'answer1'],
      ]) {
        await box(name).click();
        await page.keyboard.type('Add a source');
        await press('Tab', 'Space', 'Enter', 'Tab', 'Space', 'Enter');
        expect(await field().inputValue()).toBe(`${before}Add a source`);
      }
      expect(posts).toEqual([]);
    });

    test('a double click, or keys pressed while a page loads, decide only the item that was read', async ({
      startBot,
    }) => {
      const inbox = await openInbox(startBot, 3);
      const { page, items, posts, read, press, leaveBy, button, centreOf, slowDown, decisions } = inbox;
      await read();
      const approve = await centreOf(button('Approve'));
      const release = await slowDown();
      await page.mouse.dblclick(...approve);
      await press('x', 'Control+Enter');
      await leaveBy(release);

      // Hasty presses never get through, however long they go on.
      for (let n = 0; n < 3; n++) {
        await page.mouse.click(...(await centreOf(button('Approve'))));
        await press('x', 'Control+Enter');
        await page.clock.runFor(SETTLE_MS - 1);
      }
      // Nor does a click that began too soon, the end of a double click, or a key that is held down.
      await page.mouse.down();
      await read();
      await page.mouse.up();
      await read();
      await page.mouse.down({ clickCount: 2 });
      await page.mouse.up({ clickCount: 2 });
      for (const key of ['Control', 'Enter']) await page.keyboard.down(key);
      await read();
      await page.keyboard.down('Enter');
      for (const key of ['Control', 'Enter']) await page.keyboard.up(key);
      expect(posts).toHaveLength(1);

      await leaveBy(() => button('Reject').click());
      expect(await decisions()).toEqual([
        { id: items[0].id, action: 'approve' },
        { id: items[1].id, action: 'reject' },
      ]);
    });

    test("Approve asks before it passes over an edit, and the decision's banner does not linger", async ({
      startBot,
    }) => {
      const { s, page, posts, read, leaveBy, box, field, button } = await openInbox(startBot, 2);
      await read();
      await box('Edit').click();
      await page.keyboard.type(' corrected');
      await button('Approve').dblclick();
      expect(await page.getByRole('dialog').innerText()).toContain('goes ahead without it');
      await read();
      await button('Go back').click();
      expect(await field().inputValue()).toBe('answer1 corrected');
      expect(posts).toEqual([]);

      await button('Approve').click();
      await read();
      await leaveBy(() => button('Approve anyway').click());
      expect(await s.sees(501, 'answer1')).toBe('answer1');

      const banner = page.getByText('Previous item');
      expect(await page.locator('#last').textContent()).toContain('Approved by');
      await page.evaluate('document.getAnimations().forEach((each) => each.finish())');
      expect(await banner.isVisible()).toBe(false);
      await page.reload();
      expect(await banner.count()).toBe(0);
    });

    test('an edit that the messenger refuses is said not to be delivered', async ({ startBot }) => {
      const { s, page, read, press, leaveBy, shows } = await openInbox(startBot, 2);
      const refusal = { status: 403, description: 'Forbidden: bot was blocked by the user' };
      s.server.inject({
        method: s.sendMethod,
        ...refusal,
        times: Infinity,
        when: (params) => Number(params.chat_id) === 501,
      });
      await read();
      await leaveBy(() => press('e', '!', 'Control+Enter'));
      await s.deskShows('not delivered');
      await shows('but not delivered');
      expect(await page.locator('#last .bad').innerText()).toMatch(/Edited by .*, but not delivered$/);
      await leaveBy(() => page.getByRole('link', { name: 'Previous item' }).click());
      expect(await page.locator('article .bad').innerText()).toMatch(/^Edited by .*, but not delivered$/);
    });

    test('without the script, a review is still decided', async ({ startBot }) => {
      const browser = { javaScriptEnabled: false, stoppedClock: false };
      const { s, box, field, button } = await openInbox(startBot, 1, { browser });
      await box('Edit').click();
      await field().fill('plain forms');
      await button('Send').click();
      await s.sees(501, 'plain forms');
    });
  });

  describe('a draft', () => {
    test('outlasts a move, a reload, a failed request and an ended sign-in', async ({ startBot }) => {
      const inbox = await openInbox(startBot, 2);
      const { s, page, items, visit, read, press, leaveBy, field, stored } = inbox;
      await press('e');
      await page.keyboard.type(' mended');
      await leaveBy(() => press('Escape', 'j'));
      expect(await field().count()).toBe(0);
      await leaveBy(() => press('k'));
      await page.reload();
      expect(await field().inputValue()).toBe('answer1 mended');
      const send = async () => {
        await read();
        await leaveBy(() => press('e', 'Control+Enter'));
      };

      await page.route('**/reviews/*', (route) => route.fulfill({ status: 502, body: 'Bad gateway' }), { times: 1 });
      await send();
      await visit(items[0]);
      await page.context().clearCookies();
      await send();
      await followLink(page, askForLink(s));
      await send();
      await s.sees(501, 'answer1 mended');
      expect(await stored()).toBe(NOTHING_STORED);
    });

    test("outlasts a colleague's decision, which the page reports", async ({ startBot }) => {
      const inbox = await openInbox(startBot, 2);
      const { s, page, items, visit, read, press, leaveBy, shows, field, button, colleagueRejects, stored } = inbox;
      await press('e');
      await page.keyboard.type(' before');
      await colleagueRejects(items[0]);
      await shows(`Rejected by User${s.people.asker}`);
      await page.keyboard.type(' and after');
      expect(await button('Approve').count()).toBe(0);
      await leaveBy(() => press('Control+Enter'));
      expect(await page.getByRole('alert').innerText()).toContain('Already decided. Rejected by');
      expect(await field().inputValue()).toBe('answer1 before and after');

      await visit(items[1]);
      await leaveBy(() => page.getByRole('link', { name: 'answer1 before and after' }).click());
      expect(await field().inputValue()).toBe('answer1 before and after');
      await read();
      await button('Discard').click();
      expect(await stored()).toBe(NOTHING_STORED);
    });

    test('is shown to nobody else, and goes at sign-out or after a week', async ({ startBot }) => {
      const { s, page, read, press, leaveBy, field, button, stored } = await openInbox(startBot, 1);
      await press('r', 'm');
      await followLink(page, askForLink(s, s.people.asker));
      expect(await field().count()).toBe(0);
      expect(await stored()).not.toBe(NOTHING_STORED);
      await page.clock.setSystemTime(Date.now() + 8 * 24 * 3_600_000);
      await page.reload();
      expect(await stored()).toBe(NOTHING_STORED);

      await press('r', 'm');
      await read();
      await button('Sign out').click();
      await read();
      await leaveBy(() => button('Sign out anyway').click());
      expect(await stored()).toBe(NOTHING_STORED);
    });

    test('about personal data is kept in its tab alone', async ({ startBot }) => {
      const { s, page, press, field } = await openInbox(startBot, 1);
      await s.sql(`UPDATE review SET item = (item::jsonb || '{"personal": true}')::text`);
      await page.reload();
      await press('r', 'm');
      await page.reload();
      expect(await field().inputValue()).toBe('m');
      expect(await page.evaluate('localStorage.length')).toBe(0);
    });
  });

  test("a review gives the judge's reasons, the answer as it would be seen, and its files", async ({ startBot }) => {
    const name = "Q3 (final) it's 100% é.txt";
    const text = [
      '**Total** is `42`\u202e <img src=x>',
      '- [the ledger](https://example.test/a)\n- ![chart](https://example.test/b.png)\n- [run](javascript:alert(1))',
      '\u{e0041}',
    ].join('\n\n');
    const calls = callsOnce(['write_file', { path: name, content: 'sums' }], ['send_file', { path: name }]);
    const main = (request) => (calls(request).text ? { text } : calls(request));
    const config = { agents: { default: { tools: { allow: ['write_file', 'send_file'] } } } };
    const { s, page, complaints, box } = await openInbox(startBot, 1, { bot: { main, config } });

    const headings = ['Why it is held', "Judge's reflection", 'Request', 'Answer', 'Files', 'Tool evidence'];
    expect(await page.locator('article h3').allInnerTexts()).toEqual(headings);
    expect((await s.card('Approve')).text).toMatch(new RegExp(headings.join('.*'), 's'));
    expect(await page.locator('.answer > *').allInnerTexts()).toEqual([
      'Total is 42⟨U+202E⟩ <img src=x>',
      '• the ledger (https://example.test/a)',
      '• chart (https://example.test/b.png)',
      '• run (javascript:alert(1))',
      '⟨U+E0041⟩',
    ]);
    expect(await page.locator('.answer :is(strong, code, a, img)').allInnerTexts()).toEqual([
      'Total',
      '42',
      'https://example.test/a',
      'https://example.test/b.png',
    ]);
    await box('Markdown').click();
    expect(await page.locator('.source .code').innerText()).toBe(
      text.replace('\u202e', '⟨U+202E⟩').replace('\u{e0041}', '⟨U+E0041⟩'),
    );

    const [download] = await Promise.all([page.waitForEvent('download'), page.getByText('Download').click()]);
    expect(download.suggestedFilename()).toBe(name);
    expect(complaints).toEqual([]);
  });
});
