import { Hono } from 'hono';
import { html } from 'hono/html';
import { z } from 'zod';
import { choicesFor, wasUnjudged } from '../../../libs/review/actions.js';
import { decide } from '../../../libs/review/decide.js';
import { covers, signatureOf } from '../../../libs/review/viewer.js';
import type { Runtime } from '../../../libs/sessions/runtime.js';
import { openReviews } from '../../../libs/store/console/open-reviews.js';
import { entriesOf } from '../../../libs/store/console/turns.js';
import { loadFile } from '../../../libs/store/files.js';
import type { Decision } from '../../../libs/store/records.js';
import { findReview, listReviews, type Review } from '../../../libs/store/reviews.js';
import { deliveryOf } from '../../../libs/store/turns.js';
import { decisionView, isUndelivered, keepLink, rulingView, type ShownReview } from '../views/choices.js';
import { count, empty, type Html, refusal } from '../views/format.js';
import { page } from '../views/layout.js';
import { meanwhileView, reviewRow, reviewView } from '../views/review.js';
import { notFound, parsed, type SignedIn, type Site, typedText, type Visit } from '../views/visit.js';
import { keep, keepPage } from './keep.js';

const LISTED = 100;

const KEY_HELP = html`<span class="muted keys"><kbd>j</kbd><kbd>k</kbd> move · a letter picks an action · <kbd>Ctrl Enter</kbd> confirms it</span>`;

const JUDGE_ALL = html`<form method="post" action="/reviews/rejudge"><button>Judge all unjudged again</button></form>`;

const OTHER_DRAFTS = html`<p id="other-drafts" class="muted" hidden>You have unsent text on other items:</p>`;

const VACANT = html`<div class="review">${empty('The next item opens here when it arrives.')}</div>`;

/** Percent-encodes a file's name for `Content-Disposition`, which allows fewer characters than a URL does. */
const encodeFileName = (name: string): string =>
  encodeURIComponent(name.toWellFormed()).replace(/['()*]/g, (mark) => `%${mark.charCodeAt(0).toString(16)}`);

/** A `good` banner fades by itself, unless it offers to keep the answer. A `bad` one stays. */
const lastDecision = (last?: ShownReview): Html | '' =>
  last?.decision
    ? html`<p class="banner ${isUndelivered(last) ? 'bad' : 'good'}"><a href="/reviews/${last.id}">Previous item</a>: ${decisionView(last)}${keepLink(last)}</p>`
    : '';

const decisionSchema = ({ item }: Review) =>
  z.object({
    action: z.enum(choicesFor(item.subject).map(({ action }) => action)),
    input: typedText.optional(),
  });

export function reviewPages(runtime: Runtime): Site {
  const { config, store, queue } = runtime;

  async function visible(c: Visit, id = ''): Promise<ShownReview | undefined> {
    const review = /^[0-9a-f]+$/.test(id) ? await findReview(store, id) : undefined;
    if (!review || !covers(config, c.var.viewer, review.item.asker)) return undefined;
    return review.decision ? { ...review, delivery: await deliveryOf(store, review.turnId) } : review;
  }

  async function named(c: Visit): Promise<ShownReview> {
    const review = await visible(c, c.req.param('id'));
    if (!review) throw notFound('review');
    return review;
  }

  /** An update needs only what can change, which spares it the parsing and the comparing of answers. */
  async function shown(c: Visit, review: ShownReview, refused?: Decision): Promise<Html> {
    if (c.req.query('update') !== undefined) return html`${meanwhileView(review)}${rulingView(review)}`;
    return reviewView(review, await entriesOf(store, review.sessionId, [review.turnId]), refused);
  }

  async function inbox(c: Visit, chosen?: ShownReview, refused?: { say: string; typed: Decision }): Promise<Response> {
    const { scope, waiting } = c.var;
    const open = await openReviews(store, scope, LISTED);
    const review = chosen ?? (await visible(c, open[0]?.id));
    const last = await visible(c, c.req.query('decided'));
    const source = `/reviews${review ? `/${review.id}` : ''}?update${last ? `&decided=${last.id}` : ''}`;
    const body = html`
      <header>
        <h1>Reviews</h1>
        <div id="judge-all" data-live>${open.some(({ item }) => wasUnjudged(item.subject)) ? JUDGE_ALL : ''}</div>
        <div id="last" role="status" data-live>${lastDecision(last)}</div>
        ${KEY_HELP}
      </header>
      ${refusal(refused?.say)}${OTHER_DRAFTS}
      <div class="inbox ${chosen ? 'chosen' : ''} ${review ? '' : 'vacant'}" data-source="${source}">
        <nav id="open" class="card rows" data-live aria-label="Open reviews">
          ${open.length > 0 ? open.map((each) => reviewRow(each, review?.id)) : empty('Nothing is waiting.')}
          ${waiting.count > LISTED ? empty(`And ${count(waiting.count - LISTED)} newer ones.`) : ''}
        </nav>
        ${review ? await shown(c, review, refused?.typed) : VACANT}
      </div>`;
    return page(c, 'Reviews', body, refused ? 409 : 200);
  }

  return new Hono<SignedIn>()
    .get('/', (c) => inbox(c))
    .get('/:id', async (c) => inbox(c, await named(c)))
    .get('/:id/files/:file', async (c) => {
      const {
        sessionId,
        item: { subject },
      } = await named(c);
      const file = 'files' in subject ? subject.files.find(({ id }) => id === c.req.param('file')) : undefined;
      const data = file && (await loadFile(store, sessionId, file.id));
      if (!file || !data) throw notFound('file');
      return c.body(new Uint8Array(data), 200, {
        'Content-Type': 'application/octet-stream',
        'Content-Disposition': `attachment; filename*=UTF-8''${encodeFileName(file.name)}`,
      });
    })
    .get('/:id/keep', async (c) => keepPage(runtime, c, await named(c)))
    .post('/:id/keep', async (c) => keep(runtime, c, await named(c)))
    .post('/rejudge', async (c) => {
      const { viewer } = c.var;
      for (const review of await listReviews(store, { decided: false })) {
        if (!wasUnjudged(review.item.subject) || !covers(config, viewer, review.item.asker)) continue;
        const { counted } = await decide(runtime, review, { action: 'rejudge', by: signatureOf(viewer) });
        if (counted) await queue.wake(review.sessionId);
      }
      return c.redirect('/reviews', 303);
    })
    .post('/:id', async (c) => {
      const review = await named(c);
      const typed = { ...parsed(decisionSchema(review), await c.req.parseBody()), by: signatureOf(c.var.viewer) };
      const tie = c.var.company?.tie;
      const { counted, say } = await decide(runtime, review, typed, tie && signatureOf(tie.account).id);
      if (!counted) return inbox(c, await named(c), { say, typed });
      await queue.wake(review.sessionId);

      const open = await openReviews(store, c.var.scope, LISTED);
      const next = open.find(({ createdAt }) => createdAt >= review.createdAt) ?? open[0];
      return c.redirect(`/reviews${next ? `/${next.id}` : ''}?decided=${review.id}`, 303);
    });
}
