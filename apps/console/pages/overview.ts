import { max, range, sum } from 'd3-array';
import type { Handler } from 'hono';
import { html } from 'hono/html';
import { z } from 'zod';
import { statusOf } from '../../../libs/health/status.js';
import { isOperator } from '../../../libs/review/viewer.js';
import type { Runtime } from '../../../libs/sessions/runtime.js';
import { type Backlog, readBacklog } from '../../../libs/store/backlog.js';
import type { Viewer } from '../../../libs/store/console/access.js';
import { deliveryTrouble, reviewWaits, type TurnFigures, turnFigures } from '../../../libs/store/console/figures.js';
import { SHOWN_OUTCOMES, type ShownOutcome } from '../../../libs/store/console/turns.js';
import { type Connection, connections } from '../../../libs/store/gateways.js';
import { readOutages } from '../../../libs/store/outages.js';
import type { Gateway } from '../../gateway/gateway.js';
import { chart, type Series } from '../views/chart.js';
import {
  badge,
  count,
  counted,
  dollars,
  type Html,
  outcomeName,
  percent,
  span,
  tile,
  unitFor,
} from '../views/format.js';
import { page } from '../views/layout.js';
import { operatorStatus, reviewerStatus } from '../views/status.js';
import { OUTCOME_TONES } from '../views/turn.js';
import { parsed, type SignedIn } from '../views/visit.js';

import { configStatus, type HashFiles } from './config.js';

const HOUR_MS = 3_600_000;
const DAY_MS = 24 * HOUR_MS;

const PERIODS = {
  day: { name: '24 hours', steps: 24, stepMs: HOUR_MS },
  week: { name: '7 days', steps: 7, stepMs: DAY_MS },
  month: { name: '30 days', steps: 30, stepMs: DAY_MS },
};

const CHART_TONES: Record<ShownOutcome, Series['tone']> = {
  ...OUTCOME_TONES,
  undelivered: 'accent',
  silent: 'faint',
  shadowed: 'teal',
  declined: 'pink',
  handed_over: 'sky',
};

/** The legend has any other outcome only if a turn had it. */
const USUAL_OUTCOMES: ShownOutcome[] = ['answered', 'undelivered', 'held', 'rejected', 'stopped'];

const querySchema = z.object({ period: z.enum(['day', 'week', 'month']).default('day') });

const ended = (figures: TurnFigures): number => sum(SHOWN_OUTCOMES, (kind) => figures[kind]);

/** Silent turns and drafts in shadow are never held, and would only thin out the rate. */
const holdable = (figures: TurnFigures): number => ended(figures) - figures.silent - figures.shadowed;

const labelOf = (at: Date, stepMs: number): string =>
  stepMs < DAY_MS
    ? at.toISOString().slice(11, 16)
    : at.toLocaleDateString('en-US', { month: 'short', day: 'numeric', timeZone: 'UTC' });

/** Only the process that holds a connection knows its state to the second. */
function machinery(backlog: Backlog, links: Connection[], own: ReturnType<Gateway['health']>): Html {
  const messengers = links.map(({ platform, state: stored }) => {
    const local = own[platform]?.state;
    const state = local && local !== 'standby' ? local : stored;
    return html`<li>${platform} ${badge(state === 'up' ? 'good' : state === 'connecting' ? 'warn' : 'bad', state)}</li>`;
  });
  const load = (size: number, what: string, seconds = 0): Html =>
    html`<li><b>${count(size)}</b> ${what}${seconds >= 1 ? html` <span class="muted">for up to ${span(seconds * 1000)}</span>` : ''}</li>`;
  return html`
    <div class="card machinery">
      <ul aria-label="Connections">${messengers.length > 0 ? messengers : html`<li>No gateway is running.</li>`}</ul>
      <ul aria-label="Queue">
        ${load(backlog.running, 'running')}${load(backlog.queued, 'queued', backlog.queuedSeconds)}${load(backlog.outbox, 'to deliver', backlog.outboxSeconds)}
      </ul>
    </div>`;
}

/** The whole fleet's health, as far as this viewer may see it. */
async function health({ store, config }: Runtime, viewer: Viewer, own: ReturnType<Gateway['health']>): Promise<Html> {
  const [known, backlog, links] = await Promise.all([readOutages(store), readBacklog(store), connections(store)]);
  const heard = links.filter(({ state }) => state === 'up').map(({ platform }) => platform);
  const status = statusOf({ ...known, backlog, deliveries: await deliveryTrouble(store, heard, known.now) }, config);
  if (!isOperator(viewer)) return html`${reviewerStatus(status)}`;
  // A messenger that has no gateway and is not missed has been taken out of the config.
  const isOn = ({ platform, state }: Connection): boolean =>
    state !== 'no gateway' || status.problems.some((each) => each.component === 'messenger' && each.name === platform);
  return html`${operatorStatus(status)}${machinery(backlog, links.filter(isOn), own)}`;
}

function charts(labels: string[], turns: TurnFigures[], waits: { step: number; ms: number }[]): Html[] {
  const byStep = <Row extends { step: number }>(rows: Row[], read: (row: Row) => number | undefined) =>
    labels.map((_, step) => rows.filter((row) => row.step === step).map(read)[0]);
  const [unit, unitMs] = unitFor(max(waits, ({ ms }) => ms) ?? 0);
  const isUnpriced = sum(turns, ({ usd }) => usd) === 0 && sum(turns, ({ tokens }) => tokens) > 0;
  const outcomes = SHOWN_OUTCOMES.filter((kind) => USUAL_OUTCOMES.includes(kind) || turns.some((row) => row[kind] > 0));
  return [
    chart({
      title: 'Outcomes',
      note: 'turns, by how they ended',
      labels,
      mark: 'bars',
      series: outcomes.map((kind) => ({
        name: outcomeName(kind),
        tone: CHART_TONES[kind],
        values: byStep(turns, (row) => row[kind]),
      })),
      format: count,
      least: 3,
    }),
    chart({
      title: 'Hold rate',
      note: 'turns whose answer went to a reviewer',
      labels,
      mark: 'line',
      series: [
        {
          name: 'held',
          tone: 'warn',
          values: byStep(turns, (row) => (holdable(row) ? row.wasHeld / holdable(row) : undefined)),
        },
      ],
      format: percent,
      least: 0.1,
    }),
    chart({
      title: 'Review age',
      note: 'median wait for a decision',
      labels,
      mark: 'line',
      series: [{ name: 'median', tone: 'accent', values: byStep(waits, ({ ms }) => ms / unitMs) }],
      format: (value) => `${Number(value.toFixed(1))} ${unit}`,
      least: 3,
    }),
    chart({
      title: 'Spend',
      note: isUnpriced ? 'tokens, since no price is known' : 'agents and judges',
      labels,
      mark: 'bars',
      series: [{ name: 'spent', tone: 'accent', values: byStep(turns, (row) => (isUnpriced ? row.tokens : row.usd)) }],
      format: isUnpriced ? (value) => value.toLocaleString('en-US', { notation: 'compact' }) : dollars,
      least: isUnpriced ? 3 : 0.03,
    }),
  ];
}

export const overviewPage =
  (runtime: Runtime, messengers: Gateway['health'], hashFiles: HashFiles): Handler<SignedIn> =>
  async (c) => {
    const { viewer, scope, waiting } = c.var;
    const { period } = parsed(querySchema, c.req.query());
    const { steps, stepMs } = PERIODS[period];
    const from = new Date((Math.floor(Date.now() / stepMs) + 1 - steps) * stepMs);
    const labels = range(steps).map((step) => labelOf(new Date(from.getTime() + step * stepMs), stepMs));
    const [turns, waits, fleet, config] = await Promise.all([
      turnFigures(runtime.store, scope, { from, stepMs }),
      reviewWaits(runtime.store, scope, { from, stepMs }),
      health(runtime, viewer, messengers()),
      isOperator(viewer) ? configStatus(runtime, hashFiles) : undefined,
    ]);

    const total = (key: keyof TurnFigures): number => sum(turns, (row) => row[key]);
    const [all, couldBeHeld] = [sum(turns, ended), sum(turns, holdable)];
    const silent = total('silent') > 0 ? `, ${count(total('silent'))} silent` : '';
    const oldest =
      waiting.since && html`<a href="/reviews">the oldest for ${span(Date.now() - waiting.since.getTime())}</a>`;
    const unpriced = total('tokens') > 0 && `and ${counted(total('tokens'), 'unpriced token')}`;
    const undelivered =
      total('undelivered') > 0 &&
      html`, <a href="/sessions?outcome=undelivered">${count(total('undelivered'))} undelivered</a>`;
    const periods = Object.entries(PERIODS).map(
      ([key, { name }]) => html`<a href="/?period=${key}" aria-current="${String(key === period)}">${name}</a>`,
    );
    const body = html`
      <header>
        <h1>Overview</h1><span class="muted">${isOperator(viewer) ? '' : 'Your desks only. '}Times are UTC.</span>
        <nav class="switch" aria-label="Period">${periods}</nav>
      </header>
      <div id="now" class="stack" data-live>
        ${fleet}${config?.warnings}
        <dl class="tiles">
          ${tile('Turns', count(all), html`${count(total('answered'))} answered${silent}${undelivered || ''}`)}
          ${tile('Hold rate', couldBeHeld ? percent(total('wasHeld') / couldBeHeld) : '–', `${count(total('wasHeld'))} went to a reviewer`)}
          ${tile('Waiting for review', count(waiting.count), oldest ?? 'nothing is open')}
          ${tile('Spend', dollars(total('usd')), unpriced || `${dollars(total('usd') / Math.max(all, 1))} a turn`)}
        </dl>
      </div>
      <div id="charts" class="charts" data-live>${charts(labels, turns, waits)}</div>`;
    return page(c, 'Overview', body);
  };
