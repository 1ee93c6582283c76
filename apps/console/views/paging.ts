import { html } from 'hono/html';
import { z } from 'zod';
import type { TurnSummary } from '../../../libs/store/console/turns.js';
import type { Html } from './format.js';
import type { Visit } from './visit.js';

export const turnId: z.ZodString = z.string().regex(/^[0-9a-f]+$/, "Not a turn's id.");

/** Opens a session at one of its turns, however far back that is. */
export const turnPath = ({ sessionId, id }: Pick<TurnSummary, 'sessionId' | 'id'>): string =>
  `/sessions/${sessionId}?turn=${id}#turn-${id}`;

/** A link to this page with some of its parameters changed. It starts at the first page again, unless one is given. */
export function withQuery(c: Visit, changed: Record<string, string>): string {
  const { before: _before, turn: _turn, done: _done, ...kept } = c.req.query();
  return `?${new URLSearchParams({ ...kept, ...changed })}`;
}

/** One row more than a page holds is read, to learn whether another page follows. */
export function older(c: Visit, found: TurnSummary[], perPage: number): Html | '' {
  const last = found.length > perPage ? found[perPage - 1] : undefined;
  return last ? html`<p><a class="button" href="${withQuery(c, { before: last.id })}">Older</a></p>` : '';
}
