import type { Handler } from 'hono';
import { html } from 'hono/html';
import { HTTPException } from 'hono/http-exception';
import { z } from 'zod';
import { OperatorError } from '../../../libs/core/errors.js';
import { DEFAULT_DAYS, STEPS } from '../../../libs/report/period.js';
import { makeReport, type Report } from '../../../libs/report/report.js';
import { isOperator } from '../../../libs/review/viewer.js';
import type { Runtime } from '../../../libs/sessions/runtime.js';
import type { Html } from '../views/format.js';
import { page } from '../views/layout.js';
import { reportView } from '../views/report.js';
import { extentOf } from '../views/report-wording.js';
import { name, namesIn, select } from '../views/search.js';
import { parsed, type SignedIn } from '../views/visit.js';

const SHORTCUT_DAYS = [DEFAULT_DAYS, 30, 90];

const querySchema = z.object({
  since: z.string().optional(),
  until: z.string().optional(),
  days: z.coerce.number().optional(),
  by: z.enum(STEPS).optional(),
  binding: name.unwrap().optional(),
  agent: name.unwrap().optional(),
});

/** A form sends its empty fields too. */
const filledIn = (query: Record<string, string | undefined>): Record<string, string> =>
  Object.fromEntries(Object.entries(query).flatMap(([key, value]) => (value ? [[key, value]] : [])));

function shortcuts({ binding, agent }: Report, chosen?: number): Html[] {
  return SHORTCUT_DAYS.map((days) => {
    const query = new URLSearchParams(filledIn({ days: String(days), binding, agent }));
    return html`<a href="/report?${String(query)}" aria-current="${String(days === chosen)}">${days} days</a>`;
  });
}

/** It is not kept up to date, since it reads every turn of its period. */
export const reportPage =
  (runtime: Runtime): Handler<SignedIn> =>
  async (c) => {
    const { viewer, scope } = c.var;
    const request = parsed(querySchema, filledIn(c.req.query()));
    const report = await makeReport(runtime, scope, request).catch((error: unknown) => {
      throw error instanceof OperatorError ? new HTTPException(400, { message: error.message }) : error;
    });
    const { agents, chats } = namesIn(runtime.config, scope);
    const days = request.since || request.until ? undefined : (request.days ?? DEFAULT_DAYS);
    const body = html`
      <header>
        <h1>Report</h1><span class="muted">${isOperator(viewer) ? '' : 'Your desks only. '}${extentOf(report)}</span>
        <nav class="switch" aria-label="Period">${shortcuts(report, days)}</nav>
      </header>
      <form class="filters">
        <div>
          <input type="date" name="since" value="${report.since}" aria-label="First day">
          <input type="date" name="until" value="${report.until}" aria-label="Last day">
          <select name="by" aria-label="Rows">
            <option value="">automatic rows</option>
            ${STEPS.map((step) => html`<option value="${step}" ${step === request.by ? 'selected' : ''}>by ${step}</option>`)}
          </select>
          ${select('binding', 'Binding', chats, request.binding ?? '')}
          ${select('agent', 'Agent', agents, request.agent ?? '')}
          <button class="primary">Show</button>
        </div>
      </form>
      ${reportView(report, (binding) => `/report?${new URLSearchParams(filledIn({ ...c.req.query(), binding }))}`)}`;
    return page(c, 'Report', body);
  };
