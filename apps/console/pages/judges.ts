import type { Handler } from 'hono';
import { html } from 'hono/html';
import type { Config } from '../../../libs/config/config.js';
import { listRuns, type RunSummary } from '../../../libs/verify/eval/runs.js';
import type { Rate } from '../../../libs/verify/eval/statistics.js';
import { interval } from '../views/chart.js';
import { badge, counted, empty, type Html, percent, table, utc, words } from '../views/format.js';
import { page } from '../views/layout.js';
import type { SignedIn } from '../views/visit.js';

function rate({ count, of, value, interval: bounds }: Rate): Html | string {
  if (value === undefined) return '–';
  const range =
    bounds && html`${interval(value, bounds)}<span class="muted">${bounds.map(percent).join(' to ')}</span>`;
  return html`<b>${percent(value)}</b> <span class="muted">${count}/${of}</span>${range}`;
}

function runView({ id, source, startedAt, cases, clusters, labelledBy, calls, judges }: RunSummary): Html {
  const facts = [
    utc(new Date(startedAt)),
    `${counted(cases, 'case')} in ${counted(clusters, 'cluster')}`,
    ...(labelledBy.length > 0 ? [`labels: ${labelledBy.join(', ')}`] : []),
  ];
  const rows = judges.map(({ name, accuracy, falsePasses, falseHolds, unusable, wentOn }) => [
    html`${words(name)}${wentOn ? html`<br><span class="muted">${wentOn.count}/${wentOn.of} went on to the LLM</span>` : ''}`,
    ...[accuracy, falsePasses, falseHolds, unusable].map(rate),
  ]);
  return html`
    <section class="card">
      <header>
        <h2>${words(source)}</h2>${calls.done < calls.total ? badge('warn', `${calls.done} of ${calls.total} calls`) : ''}
        <span class="muted">${words(facts.join(' · '))}</span>
      </header>
      ${table(['Judge', 'Accuracy', 'False passes', 'False holds', 'Unusable'], rows)}
      <footer class="muted">Latency, cost and comparisons: <code>agate judge report ${id}</code></footer>
    </section>`;
}

export const judgesPage =
  ({ state }: Config): Handler<SignedIn> =>
  async (c) => {
    const { runs, problems } = await listRuns(state.dataDir);
    const none = empty(html`This machine has no run yet. Make one with <code>agate judge eval CASES.jsonl</code>.`);
    const body = html`
      <header><h1>Judges</h1><span class="muted">Measured on labelled cases, with 95% intervals.</span></header>
      ${problems.map((problem) => html`<p class="banner bad">${words(problem)}</p>`)}
      ${runs.length > 0 ? runs.map(runView) : html`<div class="card">${none}</div>`}`;
    return page(c, 'Judges', body);
  };
