import { html } from 'hono/html';
import { isOperator } from '../../../libs/review/viewer.js';
import type { Delivery } from '../../../libs/store/browse.js';
import type { Viewer } from '../../../libs/store/console/access.js';
import { type Html, utc, words } from './format.js';

/**
 * Given one turn's deliveries, says whether its answer is undelivered or has been sent again, and gives the operator
 * the button for that. For an answer that went out at the first try it is empty.
 */
export function resendView(deliveries: Delivery[], viewer: Viewer): Html | '' {
  const parts = deliveries.filter(({ isAnswer }) => isAnswer);
  const failed = parts.filter(({ state }) => state === 'failed');
  const isOnItsWay = parts.some(({ state }) => state === 'pending' || state === 'sending');
  const [resent] = parts.flatMap((part) => part.resent ?? []).sort((a, b) => b.at.getTime() - a.at.getTime());
  const record = resent ? html`${words(resent.by)} had it sent again at ${utc(resent.at)}.` : '';

  const [first] = failed;
  if (!first) {
    if (!resent) return '';
    return isOnItsWay
      ? html`<p class="banner">The answer is on its way. ${record}</p>`
      : html`<p class="banner good">The answer was delivered after all. ${record}</p>`;
  }

  const what = failed.length < parts.length ? 'A part of the answer' : 'The answer';
  const remedy = isOperator(viewer)
    ? html`<form method="post" action="/turns/${first.turnId}/resend"><button>Send again</button></form>`
    : html`<p>The operator can send it again.</p>`;
  return html`
    <div class="banner bad">
      <p><b>${what} was not delivered.</b> ${words(first.problem ?? '')} ${record}</p>
      ${isOnItsWay ? '' : remedy}
    </div>`;
}
