import type { Handler } from 'hono';
import { signatureOf } from '../../../libs/review/viewer.js';
import type { Runtime } from '../../../libs/sessions/runtime.js';
import { resendAnswer } from '../../../libs/store/outbox.js';
import { findTurn } from '../../../libs/store/turns.js';
import { turnPath } from '../views/paging.js';
import { notFound, type SignedIn } from '../views/visit.js';

/** Sends the failed parts of a turn's answer again, and leads back to the turn, which shows what becomes of them. */
export const resendPage =
  ({ store, log }: Runtime): Handler<SignedIn> =>
  async (c) => {
    const turn = await findTurn(store, c.req.param('id') ?? '');
    if (!turn) throw notFound('turn');
    const by = signatureOf(c.var.viewer).id;
    const parts = await resendAnswer(store, turn.id, by);
    if (parts > 0) log.info({ turnId: turn.id, by, parts }, 'An undelivered answer is being sent again');
    return c.redirect(turnPath(turn), 303);
  };
