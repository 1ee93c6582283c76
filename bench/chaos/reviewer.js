// The person at the three desks. A press can be lost, so they press again until the card shows a decision.
import { now } from './clock.js';
import { draftIn, requestsIn } from './kinds.js';

const PRESS_AGAIN_MS = 2000;

function decisionOn({ text, buttons }, effects) {
  const offers = (wanted) => buttons.some(({ label }) => label === wanted);
  const requests = requestsIn(text);
  const [, message, call] = /"message": "(m\d+)",\s+"call": "(c\d+)"/.exec(text) ?? [];
  if (offers('It happened')) {
    return { call, label: effects().some((effect) => effect.call === call) ? 'It happened' : 'It did not' };
  }
  if (offers('Allow')) return { call, label: requests.find(({ id }) => id === message).press };
  if (offers('Allow all')) {
    const calls = [...text.matchAll(/"message": "(m\d+)",\s+"call": "(c\d+)"/g)];
    const isWanted = calls.every(([, about]) => requests.find(({ id }) => id === about)?.press === 'Allow');
    return { calls: calls.map(([, , each]) => each), label: isWanted ? 'Allow all' : 'Deny all' };
  }
  if (offers('Approve')) {
    return { draft: draftIn(text)?.id, label: requests.some(({ press }) => press === 'Reject') ? 'Reject' : 'Approve' };
  }
  return { label: 'Show the oldest' };
}

export function createReviewer(chats, effects) {
  const decisions = new Map();
  const pressedAt = new Map();

  return {
    decisions: () => [...decisions.values()],
    look() {
      for (const { platform, message, review } of chats.desks.open()) {
        const place = `${platform} ${message.id}`;
        if (now() - pressedAt.get(place) < PRESS_AGAIN_MS) continue;
        const key = review ?? place;
        if (!decisions.has(key)) decisions.set(key, { ...decisionOn(message, effects), at: now() });
        pressedAt.set(place, now());
        chats.messengers[platform].press(message, decisions.get(key).label);
      }
    },
  };
}
