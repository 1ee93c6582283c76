import { Hono } from 'hono';
import { html } from 'hono/html';
import { z } from 'zod';
import { addressKey } from '../../../libs/core/address.js';
import { clip } from '../../../libs/core/text.js';
import { covers } from '../../../libs/review/viewer.js';
import { describeTiming, localTime } from '../../../libs/schedules/time.js';
import type { Runtime } from '../../../libs/sessions/runtime.js';
import { describeSpend } from '../../../libs/spending/budget.js';
import { latestTurnsIn, type TurnSummary, turnsIn } from '../../../libs/store/console/turns.js';
import { findSchedule, listSchedules, type Schedule } from '../../../libs/store/schedules.js';
import { badge, count, counted, dateTime, empty, type Html, prose, table, words } from '../views/format.js';
import { page } from '../views/layout.js';
import { older, turnId, turnPath } from '../views/paging.js';
import { outcomeBadge } from '../views/turn.js';
import { notFound, parsed, type SignedIn, type Site, type Visit } from '../views/visit.js';

const LISTED = 500;
const PROMPT_CHARACTERS = 300;
const RUNS_PER_PAGE = 50;

const pageSchema = z.object({ before: turnId.optional() });

function nextRun({ definition, nextAt, paused, failures }: Schedule): Html {
  const next = paused ? badge('warn', 'paused') : nextAt ? localTime(nextAt, definition.zone) : 'none';
  return html`${next} ${failures > 0 ? badge('bad', counted(failures, 'failure')) : ''}`;
}

function row(schedule: Schedule, last?: TurnSummary): (Html | string)[] {
  const { id, source, definition } = schedule;
  const { prompt, timing, asker } = definition;
  return [
    html`${words(clip(prompt, PROMPT_CHARACTERS))}<br><code class="muted">${id}</code> <a href="/schedules/${encodeURIComponent(id)}" data-row>Runs</a>`,
    describeTiming(timing),
    nextRun(schedule),
    last ? outcomeBadge(last.outcome) : 'none yet',
    addressKey(asker.address),
    source === 'chat' ? words(asker.person.name) : source,
  ];
}

async function listPage({ config, store }: Runtime, c: Visit): Promise<Response> {
  const { viewer, scope } = c.var;
  const all = (await listSchedules(store)).filter(({ definition }) => covers(config, viewer, definition.asker));
  const listed = all.slice(0, LISTED);
  const sessionIds = listed.map(({ sessionId }) => sessionId);
  const lastRuns = new Map((await latestTurnsIn(store, scope, sessionIds)).map((turn) => [turn.sessionId, turn]));
  const rows = listed.map((schedule) => row(schedule, lastRuns.get(schedule.sessionId)));
  const body = html`
    <header><h1>Schedules</h1><span class="muted">Soonest first. Change them with <code>agate schedules</code>.</span></header>
    <div id="schedules" class="card wide-first" data-live>
      ${rows.length > 0 ? table(['Task', 'Timing', 'Next', 'Last run', 'Where', 'From'], rows) : empty('There are no schedules.')}
      ${all.length > LISTED ? empty(`And ${count(all.length - LISTED)} later ones.`) : ''}
    </div>`;
  return page(c, 'Schedules', body);
}

async function runsPage({ config, store }: Runtime, c: Visit, id: string): Promise<Response> {
  const { viewer, scope } = c.var;
  const { before } = parsed(pageSchema, c.req.query());
  const schedule = await findSchedule(store, id);
  if (!schedule || !covers(config, viewer, schedule.definition.asker)) throw notFound('schedule');
  const { prompt, timing, zone, asker } = schedule.definition;
  const found = await turnsIn(store, scope, schedule.sessionId, { before, limit: RUNS_PER_PAGE + 1 });
  const rows = found
    .slice(0, RUNS_PER_PAGE)
    .map((turn) => [
      html`<a href="${turnPath(turn)}" data-row>${dateTime(turn.startedAt, zone)}</a>`,
      outcomeBadge(turn.outcome),
      turn.agent,
      describeSpend(turn),
    ]);
  const body = html`
    <header><h1>Schedule</h1><code>${id}</code><span class="muted">${describeTiming(timing)} · ${addressKey(asker.address)} · Times are ${zone}.</span></header>
    ${prose(prompt)}
    <div id="runs" class="stack" data-live>
      <p class="muted">Next run: ${nextRun(schedule)}</p>
      <div class="card">${rows.length > 0 ? table(['Run', 'Outcome', 'Agent', 'Cost'], rows) : empty('It has not run yet.')}</div>
      ${older(c, found, RUNS_PER_PAGE)}
    </div>`;
  return page(c, 'Schedule', body);
}

export const schedulePages = (runtime: Runtime): Site =>
  new Hono<SignedIn>()
    .get('/', (c) => listPage(runtime, c))
    .get('/:id{[\\w-]+}', (c) => runsPage(runtime, c, c.req.param('id')));
