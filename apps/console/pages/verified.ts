import { Hono } from 'hono';
import { html } from 'hono/html';
import { z } from 'zod';
import { mayChange } from '../../../libs/knowledge/keep.js';
import {
  answerProblem,
  editAnswer,
  findAnswer,
  listAnswers,
  retireAnswer,
  type VerifiedAnswer,
} from '../../../libs/knowledge/verified.js';
import { keepAudienceOf } from '../../../libs/review/keep-offer.js';
import { signatureOf } from '../../../libs/review/viewer.js';
import type { Runtime } from '../../../libs/sessions/runtime.js';
import { empty, type Html, refusal, table } from '../views/format.js';
import { page } from '../views/layout.js';
import { withQuery } from '../views/paging.js';
import { name, namesIn } from '../views/search.js';
import { retiredView, VERIFIED_HEADINGS, verifiedRow, verifiedView, type Wording } from '../views/verified.js';
import { parsed, type SignedIn, type Site, typedText, type Visit } from '../views/visit.js';

const ROWS_PER_PAGE = 50;
const NONE_YET =
  'There are none yet. If an agent has sources, a reviewer can keep an answer that they have written or released.';

const listSchema = z.object({ q: name, skip: z.coerce.number().int().min(0).max(1e9).default(0) });
const versionSchema = z.object({ version: z.string().regex(/^[0-9a-f]+$/, 'Not a version.') });
const editSchema = versionSchema.extend({ question: typedText, input: typedText });

const done = (c: Visit, text: string): Html | '' =>
  c.req.query('done') === undefined ? '' : html`<p class="banner good" role="status">${text}</p>`;

const changedBy = ({ by }: VerifiedAnswer): string => `${by.name} has changed this answer since you opened it`;

export function verifiedPages({ config, store, redact, log }: Runtime): Site {
  /** A reviewer may read the verified answers of each agent that answers their desks' askers, as those askers can. */
  const agentsOf = ({ var: { scope } }: Visit): string[] | undefined =>
    scope === 'all' ? undefined : namesIn(config, scope).agents;

  async function visible(c: Visit, id: string): Promise<VerifiedAnswer | undefined> {
    const kept = await findAnswer(store, id);
    return kept && (agentsOf(c)?.includes(kept.agent) ?? true) ? kept : undefined;
  }

  async function isTheirs(c: Visit, kept: VerifiedAnswer | undefined): Promise<boolean> {
    return kept !== undefined && mayChange({ config, store }, c.var.viewer, kept);
  }

  async function listPage(c: Visit): Promise<Response> {
    const { q, skip } = parsed(listSchema, c.req.query());
    const filter = { agents: agentsOf(c), text: q.trim(), offset: skip, limit: ROWS_PER_PAGE + 1 };
    const found = await listAnswers(store, filter);
    const rows = found.slice(0, ROWS_PER_PAGE).map((each) => verifiedRow(each, config.timezone));
    const older = withQuery(c, { skip: String(skip + ROWS_PER_PAGE) });
    const body = html`
      <header>
        <h1>Verified answers</h1><span class="muted">Newest first. Times are ${config.timezone}.</span>
        <form class="search" role="search">
          <input type="search" name="q" value="${q}" maxlength="200" placeholder="Text in a question or an answer" aria-label="Search" data-key="/">
          <button class="primary">Search</button>
        </form>
      </header>
      ${done(c, 'The answer has been retired.')}
      <div class="card">${rows.length > 0 ? table(VERIFIED_HEADINGS, rows) : empty(q || skip ? 'Nothing fits.' : NONE_YET)}</div>
      ${found.length > ROWS_PER_PAGE ? html`<p><a class="button" href="${older}">Older</a></p>` : ''}`;
    return page(c, 'Verified answers', body);
  }

  async function answerPage(
    c: Visit,
    id: string,
    kept: VerifiedAnswer | undefined,
    refused?: { say: string; returned?: Wording & { isOvertaken: boolean } },
  ): Promise<Response> {
    const isOwn = await isTheirs(c, kept);
    const setting = { zone: config.timezone, audience: kept && keepAudienceOf(config, kept.agent), isOwn };
    const body = html`
      <header><h1>Verified answer</h1><a href="/verified">All verified answers</a></header>
      ${refusal(kept && refused && !isOwn ? 'Nothing was changed.' : refused?.say)}${kept ? done(c, 'Your edit is saved.') : ''}
      ${kept ? verifiedView(kept, setting, refused?.returned) : retiredView(id, refused?.returned)}`;
    return page(c, 'Verified answer', body, !kept ? 404 : !refused ? 200 : isOwn ? 409 : 403);
  }

  async function edit(c: Visit, id: string): Promise<Response> {
    const { version, question, input: answer } = parsed(editSchema, await c.req.parseBody());
    const wording = { question: redact(question), answer: redact(answer), by: signatureOf(c.var.viewer) };
    const problem = answerProblem(wording);
    const isOwn = await isTheirs(c, await visible(c, id));
    if (!problem && isOwn && (await editAnswer(store, id, wording, version)))
      return c.redirect(`/verified/${id}?done`, 303);

    const kept = await visible(c, id);
    // The same form may come twice, as after a reload.
    if (isOwn && kept?.question === wording.question.trim() && kept.answer === wording.answer.trim())
      return c.redirect(`/verified/${id}?done`, 303);
    const isOvertaken = kept !== undefined && kept.key !== version;
    const overtaken = isOvertaken && `${changedBy(kept)}. Read their text below. If you save again, yours replaces it.`;
    const say = ['Nothing was saved.', problem, overtaken].filter(Boolean).join(' ');
    return answerPage(c, id, kept, { say, returned: { question, answer, isOvertaken } });
  }

  async function retire(c: Visit, id: string): Promise<Response> {
    const { version } = parsed(versionSchema, await c.req.parseBody());
    if ((await isTheirs(c, await visible(c, id))) && (await retireAnswer(store, id, version))) {
      log.info({ id, by: signatureOf(c.var.viewer).id }, 'A verified answer was retired');
      return c.redirect('/verified?done', 303);
    }
    const kept = await visible(c, id);
    return answerPage(c, id, kept, kept && { say: `${changedBy(kept)}, so it was not retired.` });
  }

  return new Hono<SignedIn>()
    .get('/', listPage)
    .get('/:id{[0-9a-f]+}', async (c) => answerPage(c, c.req.param('id'), await visible(c, c.req.param('id'))))
    .post('/:id{[0-9a-f]+}', (c) => edit(c, c.req.param('id')))
    .post('/:id{[0-9a-f]+}/retire', (c) => retire(c, c.req.param('id')));
}
