// The cards at the three desks. They are followed through the stand-ins' records of calls, which this empties, so that
// a look costs only what is new or undecided, however long the run.
import { REPEAT_NOTE } from '../../libs/channels/telegram/send.js';

/** The chat to which a call sent a message, and that message's id. */
const SENT = {
  slack: ({ params, response }) => [params.channel, response?.ts],
  discord: ({ params, response }) => [params.channel, response?.id],
  telegram: ({ params, response }) => [params.chat_id, response?.result?.message_id],
};

/** Takes the calls that are over out of a stand-in's record. */
function takeFinished(calls) {
  const all = calls.splice(0);
  calls.push(...all.filter(({ doneAt }) => doneAt === undefined));
  return all.filter(({ doneAt }) => doneAt !== undefined);
}

export function watchDesks(messengers) {
  const cards = new Map();
  const undecided = new Set();
  const decidedReviews = new Set();

  function catchUp() {
    messengers.slack.server.envelopes.length = 0;
    for (const [platform, { server, sendMethod, review, atDesk }] of Object.entries(messengers)) {
      for (const call of takeFinished(server.calls).filter(({ method }) => method === sendMethod)) {
        const [chat, id] = SENT[platform](call);
        const key = `${platform} ${id}`;
        const text = id && review.chat === `${platform}:${chat}` && !cards.has(key) && atDesk(id)?.text;
        if (!text) continue;
        cards.set(key, {
          platform,
          id,
          // A card that is cut names its review only as the file that has the rest.
          review: /review\W+([0-9a-f]{24})/i.exec(text)?.[1],
          about: /\bm\d+\b/.exec(text)?.[0],
          // An edit takes the mark off a repeat, so it is read from the call that sent it.
          marked: platform === 'telegram' && call.params.text.startsWith(REPEAT_NOTE),
        });
        undecided.add(cards.get(key));
      }
    }
  }

  return {
    /** Every card. One without a `review` is a notice, or the card that a judge's outage shares. */
    cards() {
      catchUp();
      return [...cards.values()];
    },

    /** The cards that wait for a decision, each with its `message`. */
    open() {
      catchUp();
      const open = [];
      for (const card of undecided) {
        const message = messengers[card.platform].atDesk(card.id);
        if (message?.buttons[0] && !decidedReviews.has(card.review)) open.push({ ...card, message });
        else {
          undecided.delete(card);
          if (card.review) decidedReviews.add(card.review);
        }
      }
      return open.filter(({ review }) => !decidedReviews.has(review));
    },
  };
}
