import { FINAL_FAIL } from '../support/bot.js';
import { signIn } from './chromium.js';
import { askForLink, consoleOf, openReviews } from './visitor.js';

export const SETTLE_MS = 800;
const REFRESH_EVERY_MS = 2000;

/** A bot that holds every answer, and a reviewer who has its inbox open, with `count` items and a stopped clock. */
export async function openInbox(startBot, count, { bot = {}, browser = {} } = {}) {
  const config = { bindings: [{ chat: 'telegram:dm', users: '*' }], ...bot.config };
  const s = await startBot('telegram', { judge: () => FINAL_FAIL, ...bot, config });
  /** Oldest first. Each is `{id, asker}`. */
  const items = [];
  async function add() {
    const asker = 501 + items.length;
    s.open(`question ${asker}`, asker);
    const find = 'SELECT review.id FROM review JOIN turn ON turn.id = turn_id WHERE chat = $1';
    const { id } = await s.until(async () => (await s.sql(find, [String(asker)]))[0], 'a review');
    items.push({ id, asker });
    return items.at(-1);
  }
  while (items.length < count) await add();
  await openReviews(s, count);
  const { page, complaints } = await signIn(askForLink(s), { stoppedClock: true, ...browser });
  /** Every form that the page has sent, whether or not it counted. */
  const posts = [];
  page.on('request', (request) => request.method() === 'POST' && posts.push(request));
  const updates = new Set();
  page.on('request', (request) => request.resourceType() === 'fetch' && updates.add(request));
  page.on('load', () => updates.clear());
  for (const end of ['requestfinished', 'requestfailed']) page.on(end, (request) => updates.delete(request));

  const inbox = {
    s,
    page,
    complaints,
    items,
    posts,
    add,
    visit: ({ id }) => page.goto(`${consoleOf(s.bot)}/reviews/${id}`),
    read: () => page.clock.runFor(SETTLE_MS),
    button: (name) => page.getByRole('button', { name, exact: true }),
    box: (name) => page.locator('summary', { hasText: name }),
    field: () => page.locator('textarea:visible'),
    async press(...keys) {
      for (const key of keys) await page.keyboard.press(key);
    },
    /** Does something that leads to a new page, and waits for that page. */
    leaveBy: (act) => Promise.all([page.waitForEvent('load'), act()]),
    /** Lets the page update itself until it shows this text. */
    shows: (text) =>
      s.until(async () => {
        // Time stands still while an update is on its way, or it would time out.
        if (updates.size === 0) await page.clock.runFor(REFRESH_EVERY_MS);
        return page.getByText(text).first().isVisible();
      }, `"${text}" on the page`),
    async centreOf(locator) {
      await locator.scrollIntoViewIfNeeded();
      const { x, y, width, height } = await locator.boundingBox();
      return [x + width / 2, y + height / 2];
    },
    /** Holds back the next form that is sent, as a slow network would, until `release` is called. */
    async slowDown() {
      let release;
      const released = new Promise((resolve) => (release = resolve));
      await page.route(/\/reviews\/\w+$/, (route) => released.then(() => route.continue()), { times: 1 });
      return release;
    },
    /** Another reviewer rejects an item in the chat. */
    async colleagueRejects({ id }) {
      const card = await s.until(() => s.desk().find(({ buttons }) => buttons[0]?.data.endsWith(id)), 'its card');
      s.press(card, 'Reject', s.people.asker);
      await s.until(async () => (await s.events('decision')).some(({ reviewId }) => reviewId === id), 'the decision');
    },
    /** The decisions of the reviewer at the browser, each `{id, action, input}`. */
    decisions: async () =>
      (await s.events('decision'))
        .filter(({ decision }) => decision.by.id === `telegram:${s.people.reviewer}`)
        .map(({ reviewId, decision: { action, input } }) => ({ id: reviewId, action, input })),
    stored: () => page.evaluate('JSON.stringify([{ ...localStorage }, { ...sessionStorage }])'),
  };
  return inbox;
}
