import { html } from 'hono/html';
import type { Problem, Recovery, Status } from '../../../libs/health/status.js';
import { ago, badge, type Html, span, utc, words } from './format.js';

const toneOf = ({ hurts }: Problem): string => (hurts ? 'bad' : 'warn');

const began = ({ since }: Problem): Html =>
  html`<span>Since <time datetime="${since.toISOString()}">${utc(since).slice(0, 16)} UTC</time></span>`;

const problemItem = (problem: Problem): Html => html`
  <div class="banner ${toneOf(problem)}">
    <header><h2>${problem.headline}</h2>${began(problem)}</header>
    <p>${problem.effect}</p>
    <p><b>What to do:</b> ${problem.remedy}</p>
    ${problem.detail ? html`<p>${words(problem.detail)}</p>` : ''}
    ${problem.cause === 'refused' ? html`<p><a href="/sessions?outcome=undelivered">See the undelivered answers</a></p>` : ''}
  </div>`;

const recoveryItem = ({ title, since, endedAt }: Recovery): Html => html`
  <p>${badge('good', 'recovered')} ${title} is back.
    <span class="muted">Its outage lasted ${span(endedAt.getTime() - since.getTime())}, and ended ${ago(endedAt)}.</span></p>`;

export const operatorStatus = ({ problems, recoveries }: Status): Html => html`
  <section class="stack" aria-label="Health">
    ${problems.length > 0 ? problems.map(problemItem) : html`<p class="banner good">Nothing is wrong now.</p>`}
    ${recoveries.map(recoveryItem)}
  </section>`;

/** These two reach the askers of every desk, and explain what a reviewer finds there. The rest is the operator's. */
const concernsReviewers = ({ component, hurts }: Problem): boolean =>
  hurts && (component === 'model' || component === 'judge');

/** It gives no name, cause or remedy. */
export const reviewerStatus = ({ problems }: Status): Html[] =>
  problems.filter(concernsReviewers).map(
    (problem) => html`
      <div class="banner bad">
        <header><h2>The ${problem.component} is failing.</h2>${began(problem)}</header>
        <p>${problem.effect}</p>
      </div>`,
  );
