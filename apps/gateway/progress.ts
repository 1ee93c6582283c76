import { describeStatus } from '../../libs/admission/commands.js';
import { SendError } from '../../libs/channels/channel.js';
import { inBatches, repeat } from '../../libs/core/loops.js';
import { type BusyMessage, busyMessages, clearBusy } from '../../libs/store/progress.js';
import type { ActiveGateway } from './active.js';
import { createNotes, keyOf, unlessPermanent } from './progress-note.js';

const TICK_MS = 400;
/** A decision that resumes a turn may be made anywhere, so even an idle gateway looks now and then. */
const IDLE_TICKS = 5;
/** A quicker answer needs no sign, and a sign would only race it. */
const SIGN_AFTER_MS = 400;
const SIGN_EVERY_MS = 4000;
const NOTE_AFTER_MS = 8000;
const EDIT_EVERY_MS = 5000;
const MAX_CALLS_AT_ONCE = 64;
/** In a burst, signs and notes must not use up the messenger's rate limit, which the answers need. */
const MAX_SIGNS_PER_TICK = 8;
const MAX_NOTES_PER_TICK = 4;
/** A longer backlog is read less often, so that showing it takes no more time from working it off. */
const MESSAGES_PER_TICK = 100;

/** What this gateway has shown for one message. */
interface Shown {
  signedAt: number;
  notedAt: number;
  note?: string;
  /** After a failure, nothing is tried before this time. */
  quietUntil: number;
}

interface Due {
  sign: boolean;
  note?: string;
}

interface AtWork {
  message: BusyMessage;
  state: Shown;
  due: Due;
}

const isOver = ({ status }: BusyMessage): boolean =>
  status.state === 'idle' || (status.state === 'waiting' && 'reviewId' in status.waiting);
const nothingYet = (): Shown => ({ signedAt: -Infinity, notedAt: -Infinity, quietUntil: 0 });

/**
 * Shows signs of work, and one edited note on a long turn. What is shown follows from the database, so it ends however
 * the turn ends, and the next gateway clears up after one that died. It shares no line with the outbox.
 */
export function showProgress(gateway: ActiveGateway): { expect(): void; done: Promise<void> } {
  const { channel, store, lease, log, signal } = gateway;
  const shown = new Map<string, Shown>();
  const calling = new Set<string>();
  let expected = true;
  let idleTicks = 0;
  let readAgainAt = 0;
  let isFirst = true;
  const clear = inBatches((messages: BusyMessage[]) => clearBusy(store, messages));
  const notes = createNotes(gateway);

  async function keepAlive(message: BusyMessage, state: Shown, { sign, note }: Due): Promise<void> {
    gateway.assertLive();
    if (sign) {
      state.signedAt = performance.now();
      await channel.showBusy(message.address, message.messageId, true).catch(unlessPermanent);
    }
    if (!note) return;
    state.notedAt = performance.now();
    await notes.show(message, note).catch(unlessPermanent);
    state.note = note;
  }

  async function finish(message: BusyMessage): Promise<void> {
    await channel.showBusy(message.address, message.messageId, false).catch(unlessPermanent);
    await notes.remove(message);
    await clear(message);
    shown.delete(keyOf(message));
  }

  function call(message: BusyMessage, work: (state: Shown) => Promise<void>): void {
    const key = keyOf(message);
    const state = shown.get(key) ?? nothingYet();
    if (calling.has(key) || calling.size >= MAX_CALLS_AT_ONCE || performance.now() < state.quietUntil) return;
    shown.set(key, state);
    calling.add(key);
    void work(state)
      .catch((err: unknown) => {
        const afterMs = err instanceof SendError && err.failure.kind === 'retry' ? err.failure.afterMs : undefined;
        state.quietUntil = performance.now() + (afterMs ?? EDIT_EVERY_MS);
        log.debug({ err }, 'Progress could not be shown');
      })
      .finally(() => calling.delete(key));
  }

  const ticker = repeat({ name: 'show progress', everyMs: TICK_MS, log, signal }, async () => {
    if (performance.now() < readAgainAt) return;
    if (!expected && ++idleTicks % IDLE_TICKS !== 0) return;
    expected = false;
    // A row that is read while a call for it is under way is out of date by the time that it is used.
    const stale = new Set(calling);
    const messages = await busyMessages(store, lease.platform).catch((error: unknown) => {
      expected = true;
      throw error;
    });
    if (messages.length > 0) expected = true;
    readAgainAt = performance.now() + TICK_MS * Math.floor(messages.length / MESSAGES_PER_TICK);
    if (isFirst) for (const message of messages) shown.set(keyOf(message), nothingYet());
    isFirst = false;

    const unseen: BusyMessage[] = [];
    const atWork: AtWork[] = [];
    for (const [position, message] of messages.entries()) {
      const key = keyOf(message);
      if (stale.has(key)) continue;
      if (!isOver(message)) {
        const before = messages[position - 1];
        const leads = before?.sessionId !== message.sessionId || isOver(before);
        const state = shown.get(key) ?? nothingYet();
        atWork.push({ message, state, due: dueFor(message, state, leads) });
      } else if (shown.has(key) || message.noteId) call(message, () => finish(message));
      else unseen.push(message);
    }
    const ready = atWork.filter(({ state }) => performance.now() >= state.quietUntil);
    const signed = longestWithout(ready, 'sign', MAX_SIGNS_PER_TICK);
    const noted = longestWithout(ready, 'note', MAX_NOTES_PER_TICK);
    for (const each of new Set([...signed, ...noted])) {
      const due = { sign: signed.includes(each), note: noted.includes(each) ? each.due.note : undefined };
      call(each.message, (state) => keepAlive(each.message, state, due));
    }
    if (unseen.length > 0) await clearBusy(store, unseen);
  });

  return {
    expect() {
      expected = true;
    },
    done: ticker.done.then(notes.recorded),
  };
}

/** Every message gets one sign that it was heard. Only the oldest of a session keeps its sign up, and gets the note. */
function dueFor({ ageMs, status }: BusyMessage, state: Shown, leads: boolean): Due {
  const now = performance.now();
  const note = describeStatus(status);
  const isNews = leads && ageMs >= NOTE_AFTER_MS && note !== state.note && now - state.notedAt >= EDIT_EVERY_MS;
  return {
    sign: ageMs >= SIGN_AFTER_MS && (leads ? now - state.signedAt >= SIGN_EVERY_MS : state.signedAt === -Infinity),
    note: isNews ? note : undefined,
  };
}

/** Of the messages that are due a sign or a note, those that have gone longest without one. */
function longestWithout(atWork: AtWork[], what: keyof Due, count: number): AtWork[] {
  const lastAt = ({ state }: AtWork): number => (what === 'sign' ? state.signedAt : state.notedAt);
  return atWork
    .filter(({ due }) => due[what])
    .sort((a, b) => lastAt(a) - lastAt(b) || b.message.ageMs - a.message.ageMs)
    .slice(0, count);
}
