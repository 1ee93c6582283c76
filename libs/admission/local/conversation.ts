import type { Asker } from '../../core/address.js';
import { OperatorError } from '../../core/errors.js';
import { newId } from '../../core/ids.js';
import { osUserName } from '../../core/os-user.js';
import { pause } from '../../core/time.js';
import type { Trigger } from '../../core/trigger.js';
import { closeReview, decide, type Ruled } from '../../review/decide.js';
import type { Runtime } from '../../sessions/runtime.js';
import { loadFile } from '../../store/files.js';
import { acceptArrival } from '../../store/inbox.js';
import { eventsAfter, lastLocalMessage, openLocalReviews } from '../../store/local.js';
import { sessionStatus } from '../../store/progress.js';
import type { InboxKind, PersonAction, TimelineEvent } from '../../store/records.js';
import { findReview, type Review } from '../../store/reviews.js';
import { replyTo } from '../commands.js';
import { AFRESH, NOTHING_TO_STOP } from '../notices.js';
import { toolNameOf } from '../why.js';
import type { Line, News, Opened, Wanted } from './line.js';

const EARLIER_EVENTS = 6;
const STOP_WAIT_MS = 3000;
const STOP_POLL_MS = 20;

function newsOf(event: TimelineEvent): News[] {
  if (event.type === 'outcome') return [event];
  if (event.type !== 'tool_call') return [];
  return [{ type: 'tool', tool: toolNameOf(event), status: event.status }];
}

function saidIn(event: TimelineEvent): Opened['earlier'] {
  if (event.type === 'turn_started') return [{ from: 'person', text: event.request }];
  return event.type === 'outcome' && event.outcome.kind === 'answered'
    ? [{ from: 'agent', text: event.outcome.text }]
    : [];
}

async function sessionFor({ store, config }: Runtime, wanted: Wanted): Promise<{ id: string; agent: string }> {
  const { resume } = wanted;
  const which = resume === true ? { source: 'chat' } : { sessionId: resume?.trim().toLowerCase() ?? '' };
  const last = resume === undefined ? undefined : await lastLocalMessage(store, which);
  if (resume === true && !last) throw new OperatorError('There is no earlier chat to resume.');
  if (resume !== undefined && !last) {
    throw new OperatorError(`No terminal session has the id ${JSON.stringify(resume)}. See \`agate sessions list\`.`);
  }
  const agent = wanted.agent ?? last?.body.trigger.agent ?? 'default';
  if (!Object.hasOwn(config.agents, agent)) {
    const known = Object.keys(config.agents).join(', ');
    throw new OperatorError(`${config.file} has no agent ${JSON.stringify(agent)}. It has: ${known}.`);
  }
  return { id: last?.sessionId ?? newId(), agent };
}

/** A line to a conversation in this process's database. `attended` is the mode of a turn that has a terminal. */
export function openLine(runtime: Runtime, attended: 'IPC' | 'REPL'): Line {
  const { config, store, queue } = runtime;
  const name = osUserName();
  const by = { id: `cli:${name}`, name };
  let sessionId = '';
  let source = '';
  let trigger: Trigger = { kind: 'mcp', agent: 'default' };
  let cursor = 0n;
  let wasQueued = false;

  // Memories go by a chat's first id. All of a user's terminals share one, and an MCP host sees none of theirs.
  const asker = (): Asker => ({
    person: { id: name, name },
    address: { platform: 'local', chat: sessionId },
    dm: true,
    ...(trigger.kind !== 'mcp' && { formerChat: `terminal-${name}` }),
  });
  const waiting = async (): Promise<Review[]> =>
    (await openLocalReviews(store, sessionId)).filter(({ item }) => item.subject.kind !== 'sample');

  async function post(kind: InboxKind, text: string, how: Trigger = trigger): Promise<void> {
    const body = { asker: asker(), sentAt: new Date().toISOString(), text, trigger: how };
    await acceptArrival(store, { sessionId, source, messageId: newId(), kind, body }, config.limits);
    await queue.wake(sessionId);
  }

  async function rule(review: Review, action: PersonAction, input?: string): Promise<Ruled> {
    const ruled = await decide(runtime, review, { action, by, input });
    await queue.wake(review.sessionId);
    return ruled;
  }

  async function denyCalls(): Promise<void> {
    for (const review of await waiting()) if (review.item.subject.kind === 'tool') await rule(review, 'deny');
  }

  /** It is neither over nor left with a question that can be answered later. */
  async function isUnfinished(): Promise<boolean> {
    const status = await sessionStatus(store, sessionId);
    if (status.state !== 'waiting') return status.state !== 'idle';
    return status.waiting.for !== 'release' && status.waiting.for !== 'settlement';
  }

  return {
    async open(wanted) {
      const { id, agent } = await sessionFor(runtime, wanted);
      const mode = wanted.entry === 'mcp' ? 'HEADLESS' : attended;
      [sessionId, source] = [id, wanted.entry];
      trigger = mode === 'HEADLESS' ? { kind: 'mcp', agent } : { kind: 'terminal', agent, mode };
      if (wanted.resume === undefined) return { sessionId, agent, mode, earlier: [] };

      const types = ['turn_started', 'outcome', 'tool_call'] as const;
      ({ cursor } = await eventsAfter(store, id, { cursor, types: [...types], limit: 1 }));
      const { events } = await eventsAfter(store, id, { cursor: 0n, types: types.slice(0, 2), limit: EARLIER_EVENTS });
      // They were put to a terminal whose process died before it could deny them.
      await denyCalls();
      return { sessionId, agent, mode, earlier: events.flatMap(saidIn) };
    },

    async send(text, { skipVerify } = {}) {
      const limit = config.limits.messageCharacters;
      if (text.trim() === '') throw new OperatorError('The prompt is empty.');
      if (text.length > limit) {
        throw new OperatorError(
          `The prompt has ${text.length} characters, and limits.messageCharacters allows ${limit}. Raise that, or put the text in a file and set agents.${trigger.agent}.workspace to its folder.`,
        );
      }
      await post('message', text, skipVerify && trigger.kind === 'terminal' ? { ...trigger, skipVerify } : trigger);
    },

    async look() {
      // The status comes first: whatever led up to it is then in the timeline.
      const status = await sessionStatus(store, sessionId);
      const read = await eventsAfter(store, sessionId, { cursor, types: ['tool_call', 'outcome'] });
      cursor = read.cursor;
      // `agate review` makes a session due, and wakes nobody.
      if (status.state === 'queued' && !wasQueued) await queue.wake(sessionId);
      wasQueued = status.state === 'queued';
      const atRest = status.state === 'idle' || status.state === 'waiting';
      return { status, news: read.events.flatMap(newsOf), reviews: atRest ? await waiting() : [] };
    },

    isOpen: async (reviewId) => (await waiting()).some(({ id }) => id === reviewId),

    async decide(reviewId, action, input) {
      const review = await findReview(store, reviewId);
      if (review?.item.asker.address.chat !== sessionId || trigger.kind === 'mcp') {
        return { counted: false, say: 'That is not for this conversation to decide.' };
      }
      // With no daemon, no sweeper has applied its expiry.
      if (review.item.subject.kind !== 'effect' && review.expiresAt && review.expiresAt <= new Date()) {
        await closeReview(store, review, { action: 'expire' });
      }
      return rule(review, action, input);
    },

    async command(command, rest = '') {
      if (command !== 'stop' && command !== 'new') {
        return replyTo(runtime, command, sessionId, { asker: asker(), agent: trigger.agent ?? 'default' }, rest);
      }
      if (command === 'stop' && (await sessionStatus(store, sessionId)).state === 'idle') return NOTHING_TO_STOP;
      await post(command, '');
      return command === 'new' ? AFRESH : undefined;
    },

    file: (id) => loadFile(store, sessionId, id),

    async close() {
      if (sessionId === '' || !(await isUnfinished())) return;
      await denyCalls();
      await post('stop', '');
      const deadline = performance.now() + STOP_WAIT_MS;
      while (performance.now() < deadline && (await isUnfinished())) await pause(STOP_POLL_MS);
    },
  };
}
