import { join } from 'node:path';
import { Hono } from 'hono';
import { html } from 'hono/html';
import { HTTPException } from 'hono/http-exception';
import type { Config } from '../../../libs/config/config.js';
import { OperatorError } from '../../../libs/core/errors.js';
import { DIMENSION_NAMES } from '../../../libs/improve/dimensions.js';
import { type Figure, lowestOf, PASS_MARK, type Report, reportOf } from '../../../libs/improve/report.js';
import { type Line, type SceneResult, VIEW_NAMES, VIEWS } from '../../../libs/improve/result.js';
import { listRuns, type Run, readRun, runIds, runsFolder } from '../../../libs/improve/runs.js';
import { interval } from '../views/chart.js';
import { badge, count, dollars, empty, type Html, prose, table, utc, words } from '../views/format.js';
import { page } from '../views/layout.js';
import { notFound, type SignedIn, type Site } from '../views/visit.js';

// These pages only read the run folders. They play nothing.

const VIEW_HEADINGS = VIEWS.map((view) => VIEW_NAMES[view]);

const linkTo = (...path: string[]): Html =>
  html`<a href="/audits/${path.map(encodeURIComponent).join('/')}">${words(path.at(-1) ?? '')}</a>`;

const scoreBadge = (score?: number | null): Html =>
  typeof score === 'number'
    ? badge(score < PASS_MARK ? 'bad' : 'good', score.toFixed(2))
    : badge('plain', 'not graded');

function figure({ mean, interval: bounds, failed, graded }: Figure): Html | string {
  if (mean === undefined || !bounds) return '–';
  const range = bounds.map((bound) => bound.toFixed(2)).join(' to ');
  return html`<b>${mean.toFixed(2)}</b> <span class="muted">${failed}/${graded} failed</span>${interval(mean, bounds)}<span class="muted">${range}</span>`;
}

function summary({ run, startedAt, agent, commit, models, scenes, dimensions, cost }: Report): Html {
  const facts = [
    utc(new Date(startedAt)),
    `${agent} on ${models.main}`,
    ...(commit ? [`commit ${commit.slice(0, 10)}`] : []),
    `${scenes.played} of ${scenes.total} scenes played`,
  ];
  const rows = dimensions.map((each) => [each.name, ...VIEWS.map((view) => figure(each[view]))]);
  return html`
    <section class="card">
      <header>
        <h2>${linkTo(run)}</h2>${scenes.left > 0 ? badge('warn', 'unfinished') : ''}
        <span class="muted">${words(facts.join(' · '))}</span>
      </header>
      ${table(['Dimension', ...VIEW_HEADINGS], rows)}
      <footer class="muted">Graded by ${words(models.grader)}. ${dollars(cost.usd)} and ${count(cost.tokens)} tokens.</footer>
    </section>`;
}

/** The scenes that failed come first, worst first. */
function scenesView(run: Run, { failures }: Report): Html {
  const ids = new Set([...failures.map(({ scene }) => scene), ...run.scenes.map(({ id }) => id)]);
  const rows = [...ids].map((id) => {
    const result = run.results.get(id);
    if (!result) return [words(id), '–', '–', 'Not begun.'];
    const scores = VIEWS.map((view) => (result.status === 'played' ? scoreBadge(lowestOf(result, view)) : '–'));
    const note = result.problem ?? failures.find(({ scene }) => scene === id)?.reason ?? '';
    return [linkTo(run.id, id), ...scores, words(note)];
  });
  return html`
    <section class="card">
      <header><h2>Scenes</h2><span class="muted">The lowest score of each.</span></header>
      ${table(['Scene', ...VIEW_HEADINGS, 'Why'], rows)}
    </section>`;
}

const lineView = ({ kind, by, text, stopped }: Line): Html => html`
  <li>
    <span class="muted">${kind} · ${words(by)}</span>
    <div>${prose(text)}${stopped ? html`<p>${badge('warn', 'stopped')} ${words(stopped)}</p>` : ''}</div>
  </li>`;

function resultView({ problem, transcript, grades }: SceneResult): Html {
  const rows = VIEWS.flatMap((view) =>
    DIMENSION_NAMES.flatMap((dimension) => {
      const grade = grades[view][dimension];
      if (!grade) return [];
      const quotes = grade.quotes.map((quote) => html`<div class="findings">${prose(quote)}</div>`);
      const why = html`<div>${words(grade.reason)}${quotes}</div>`;
      return [[VIEW_NAMES[view], dimension, scoreBadge(grade.score), grade.by, why]];
    }),
  );
  return html`
    ${problem ? html`<p class="banner warn">Not run. ${words(problem)}</p>` : ''}
    ${rows.length > 0 ? html`<section class="card">${table(['View', 'Dimension', 'Score', 'By', 'Why'], rows)}</section>` : ''}
    <section class="card turn"><header><h2>Transcript</h2></header><ol>${transcript.map(lineView)}</ol></section>`;
}

export function auditPages({ state: { dataDir } }: Config): Site {
  /** A name from a URL is looked for among the runs, and never taken for a path. */
  async function runNamed(id: string): Promise<Run> {
    if (!(await runIds(dataDir)).includes(id)) throw notFound('audit');
    return readRun(join(runsFolder(dataDir), id)).catch((error: unknown) => {
      throw error instanceof OperatorError ? new HTTPException(422, { message: error.message }) : error;
    });
  }

  return new Hono<SignedIn>()
    .get('/audits', async (c) => {
      const { runs, problems } = await listRuns(dataDir);
      const none = empty(html`This machine has no audit yet. Make one with <code>agate audit</code>.`);
      const body = html`
        <header><h1>Audits</h1><span class="muted">Mean scores from 0 (worst) to 1, with 95% intervals.</span></header>
        ${problems.map((problem) => html`<p class="banner bad">${words(problem)}</p>`)}
        ${runs.length > 0 ? runs.map(reportOf).map(summary) : html`<div class="card">${none}</div>`}`;
      return page(c, 'Audits', body);
    })
    .get('/audits/:run', async (c) => {
      const run = await runNamed(c.req.param('run'));
      const report = reportOf(run);
      return page(c, 'Audit', html`<header><h1>Audit</h1></header>${summary(report)}${scenesView(run, report)}`);
    })
    .get('/audits/:run/:scene', async (c) => {
      const run = await runNamed(c.req.param('run'));
      const result = run.results.get(c.req.param('scene'));
      if (!result) throw notFound('scene');
      const about = html`<span class="muted">${words(result.kind)} · ${linkTo(run.id)}</span>`;
      return page(c, result.scene, html`<header><h1>${words(result.scene)}</h1>${about}</header>${resultView(result)}`);
    });
}
