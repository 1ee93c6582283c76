import { Hono } from 'hono';
import { html } from 'hono/html';
import { z } from 'zod';
import type { Runtime } from '../../../libs/sessions/runtime.js';
import { deliveriesOf } from '../../../libs/store/browse.js';
import {
  delegationsOf,
  entriesOf,
  findTurns,
  latestSessions,
  newerTurn,
  type TurnSummary,
  turnsIn,
} from '../../../libs/store/console/turns.js';
import { countVotes } from '../../../libs/store/votes.js';
import { badge, dateTime, empty, type Html, table, words } from '../views/format.js';
import { page } from '../views/layout.js';
import { older, turnId, turnPath, withQuery } from '../views/paging.js';
import { filterOf, searchForm, searchSchema } from '../views/search.js';
import { outcomeBadge, turnView } from '../views/turn.js';
import { notFound, parsed, type SignedIn, type Site, type Visit } from '../views/visit.js';

const ROWS_PER_PAGE = 50;
const TURNS_PER_PAGE = 10;
const HEADINGS = ['Request', 'From', 'Where', 'Agent', 'Outcome', 'When'];
const NOTHING_FITS = 'Nothing fits. The first 1,000 characters of each request and answer are searched.';

const pageSchema = z.object({ before: turnId.optional(), turn: turnId.optional() });

function row(c: Visit, turn: TurnSummary, path: string, zone: string): (Html | string)[] {
  const chat = `${turn.platform}:${turn.chat}`;
  return [
    html`<a class="about" href="${path}" data-row>${words(turn.title.trim() || '(no text)')}</a>`,
    turn.delegated ? badge('plain', 'sub-agent') : words(turn.authorName),
    html`<a href="${withQuery(c, { chat })}">${chat}</a>`,
    turn.agent,
    outcomeBadge(turn.outcome),
    dateTime(turn.startedAt, zone),
  ];
}

/** With no search, each session is listed as its latest turn. A search lists every turn that fits. */
async function listPage({ config, store }: Runtime, c: Visit): Promise<Response> {
  const { scope } = c.var;
  const search = parsed(searchSchema, c.req.query());
  const filter = filterOf(search, config.timezone);
  const wanted = { before: parsed(pageSchema, c.req.query()).before, limit: ROWS_PER_PAGE + 1 };
  const found = await (filter ? findTurns(store, scope, filter, wanted) : latestSessions(store, scope, wanted));
  const rows = found
    .slice(0, ROWS_PER_PAGE)
    .map((turn) => row(c, turn, filter ? turnPath(turn) : `/sessions/${turn.sessionId}`, config.timezone));
  const body = html`
    <header>
      <h1>Sessions</h1>
      <span class="muted">${filter ? 'The turns that fit' : 'The latest turn of each'}, newest first. Times are ${config.timezone}.</span>
      ${filter ? html`<a href="/sessions">Clear the search</a>` : ''}
    </header>
    ${searchForm(config, scope, search)}
    <div id="found" class="stack" data-live>
      <div class="card wide-first">${rows.length > 0 ? table(HEADINGS, rows) : empty(filter ? NOTHING_FITS : 'There are no sessions yet.')}</div>
      ${older(c, found, ROWS_PER_PAGE)}
    </div>`;
  return page(c, 'Sessions', body);
}

async function sessionPage({ config, store }: Runtime, c: Visit, id: string): Promise<Response> {
  const { scope } = c.var;
  const { before, turn: from } = parsed(pageSchema, c.req.query());
  const found = await turnsIn(store, scope, id, { before, from, limit: TURNS_PER_PAGE + 1 });
  const turns = found.slice(0, TURNS_PER_PAGE);
  const [newest, oldest] = [turns[0], turns.at(-1)];
  if (!newest || !oldest) throw notFound(from ? 'turn' : 'session');
  const ids = turns.map((turn) => turn.id);
  const [entries, deliveries, delegations, newer, votes] = await Promise.all([
    entriesOf(store, id, ids),
    deliveriesOf(store, ids),
    delegationsOf(store, scope, id, oldest.startedAt),
    newerTurn(store, scope, newest, TURNS_PER_PAGE),
    countVotes(store, ids),
  ]);
  const views = turns.map((turn) => {
    const isItsOwn = (each: { turnId: string }): boolean => each.turnId === turn.id;
    const record = {
      entries: entries.filter(isItsOwn),
      deliveries: deliveries.filter(isItsOwn),
      votes: votes.get(turn.id),
      parent: delegations.find(({ child }) => child.id === turn.id)?.parent,
      children: delegations.filter(({ parent }) => parent.id === turn.id).map(({ child }) => child),
    };
    return turnView(turn, record, { zone: config.timezone, viewer: c.var.viewer });
  });
  const body = html`
    <header><h1>Session</h1><code>${id}</code><span class="muted">Newest turn first. Times are ${config.timezone}.</span></header>
    <div id="turns" class="stack" data-live>
      ${newer ? html`<p><a class="button" href="${withQuery(c, { turn: newer.id })}">Newer</a></p>` : ''}
      ${views}${older(c, found, TURNS_PER_PAGE)}
    </div>`;
  return page(c, 'Session', body);
}

export const sessionPages = (runtime: Runtime): Site =>
  new Hono<SignedIn>()
    .get('/', (c) => listPage(runtime, c))
    .get('/:id{[0-9a-f]+}', (c) => sessionPage(runtime, c, c.req.param('id')));
