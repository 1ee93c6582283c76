// The person at the three desks. A press can be lost, so they press again until the card shows a decision.
import { now } from './clock.js';
import { draftIn, nextId, requestFor, requestsIn } from './kinds.js';

const PRESS_AGAIN_MS = 2000;

const callsIn = (text) => (text.match(/\{\s+"message": .*?\}/gs) ?? []).map((json) => JSON.parse(json));

/** Gives nothing until the card shows each withdrawal, which proves that Agate has it before the call is allowed. */
function decisionOnCalls(text) {
  const calls = callsIn(text);
  const isShown = ({ message }) => text.includes(requestFor({ kind: 'withdrawal', id: nextId(message) }));
  if (!calls.filter(({ wish }) => wish === 'withdrawn').every(isShown)) return undefined;
  const wanted = calls.filter(({ wish }) => wish !== 'deny');
  const allowed = wanted.map(({ call }) => call);
  if (wanted.length > 0 && wanted.length < calls.length) {
    return { allowed, label: 'Pick', input: wanted.map((call) => calls.indexOf(call) + 1).join(', ') };
  }
  return { allowed, label: `${wanted.length > 0 ? 'Allow' : 'Deny'}${calls.length > 1 ? ' all' : ''}` };
}

function decisionOn({ text, buttons }, effects) {
  const offers = (wanted) => buttons.some(({ label }) => label.startsWith(wanted));
  if (offers('It happened')) {
    const [{ call }] = callsIn(text);
    return { label: effects().some((effect) => effect.call === call) ? 'It happened' : 'It did not' };
  }
  if (offers('Allow')) return decisionOnCalls(text);
  if (offers('Approve')) {
    const isRejected = requestsIn(text).some(({ press }) => press === 'Reject');
    return { draft: draftIn(text)?.id, label: isRejected ? 'Reject' : 'Approve' };
  }
  return { label: 'Show the oldest' };
}

export function createReviewer(chats, effects) {
  const decisions = new Map();
  const pressedAt = new Map();
  const unfilled = new Set();

  return {
    decisions: () => [...decisions.values()],
    look() {
      // A person has one form open at a time, so each desk fills in the oldest card's first.
      const writingAt = new Set();
      for (const { platform, message, review } of chats.desks.open()) {
        const place = `${platform} ${message.id}`;
        const key = review ?? place;
        const decision = decisions.get(key) ?? decisionOn(message, effects);
        if (!decision || (decision.input && writingAt.has(platform))) continue;
        if (!decisions.has(key)) decisions.set(key, { ...decision, at: now() });
        const desk = chats.messengers[platform];
        if (decision.input) writingAt.add(platform);
        // A gateway that was away brings forms late, so the newest may be that of another card.
        const data = message.buttons.find(({ label }) => label === decision.label)?.data;
        if (unfilled.has(place) && desk.hasForm(data)) {
          unfilled.delete(place);
          desk.fillForm(decision.input, data);
        }
        if (now() - pressedAt.get(place) < PRESS_AGAIN_MS) continue;
        pressedAt.set(place, now());
        desk.press(message, decision.label);
        if (decision.input) unfilled.add(place);
      }
    },
  };
}
