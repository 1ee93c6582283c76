import type { Handler } from 'hono';
import { html } from 'hono/html';
import { addressKey } from '../../../libs/core/address.js';
import { clip } from '../../../libs/core/text.js';
import { covers } from '../../../libs/review/viewer.js';
import { describeTiming, localTime } from '../../../libs/schedules/time.js';
import type { Runtime } from '../../../libs/sessions/runtime.js';
import { listSchedules, type Schedule } from '../../../libs/store/schedules.js';
import { badge, count, counted, empty, type Html, table, words } from '../views/format.js';
import { page } from '../views/layout.js';
import type { SignedIn } from '../views/visit.js';

const LISTED = 500;
const PROMPT_CHARACTERS = 300;

function row({ id, sessionId, source, definition, nextAt, paused, failures }: Schedule): (Html | string)[] {
  const { prompt, timing, zone, asker } = definition;
  const next = paused || !nextAt ? badge('warn', 'paused') : localTime(nextAt, zone);
  return [
    html`${words(clip(prompt, PROMPT_CHARACTERS))}<br><code class="muted">${id}</code> <a href="/sessions?q=${sessionId}">Runs</a>`,
    describeTiming(timing),
    html`${next} ${failures > 0 ? badge('bad', counted(failures, 'failure')) : ''}`,
    addressKey(asker.address),
    source === 'chat' ? words(asker.person.name) : source,
  ];
}

export const schedulesPage =
  ({ config, store }: Runtime): Handler<SignedIn> =>
  async (c) => {
    const all = (await listSchedules(store)).filter(({ definition }) => covers(config, c.var.viewer, definition.asker));
    const body = html`
      <header><h1>Schedules</h1><span class="muted">Soonest first. Change them with <code>agate schedules</code>.</span></header>
      <div id="schedules" class="card wide-first" data-live>
        ${all.length > 0 ? table(['Task', 'Timing', 'Next', 'Where', 'From'], all.slice(0, LISTED).map(row)) : empty('There are no schedules.')}
        ${all.length > LISTED ? empty(`And ${count(all.length - LISTED)} later ones.`) : ''}
      </div>`;
    return page(c, 'Schedules', body);
  };
