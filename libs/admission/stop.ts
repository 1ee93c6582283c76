import type { Asker } from '../core/address.js';
import { principalKeyOf } from '../core/principal.js';
import { isUnasked } from '../core/trigger.js';
import { withdraw } from '../review/decide.js';
import { isReviewerOf } from '../review/viewer.js';
import { hasArrived, waitingMessages } from '../store/inbox.js';
import type { NewPart } from '../store/records.js';
import { scheduledRunsAt } from '../store/schedules.js';
import type { Store } from '../store/store.js';
import type { Turn } from '../store/turns.js';
import { listTurns } from '../store/turns.js';
import { STOPPED } from '../turns/notices.js';
import type { AdmissionContext, Envelope } from './arrival.js';
import { keep } from './arrival.js';
import { AFRESH, NOTHING_TO_STOP, notAfresh, notYours, othersGoOn } from './notices.js';

/** A message or a turn that has no outcome yet. */
export interface Work {
  sessionId: string;
  asker: Asker;
  principal: string;
  unasked: boolean;
  /** Missing for a message that no turn has taken. */
  turn?: Pick<Turn, 'state' | 'waiting'>;
}

export interface StopPlan {
  ends: Work[];
  /** Other people's work that goes on. */
  leaves: Work[];
}

/**
 * What a /stop or /new ends. Anyone may end their own work, and a reviewer that of the people whom they review. A
 * reviewer's /stop ends only their own if they have some, so that withdrawing a question never ends a colleague's.
 */
export function planStop(
  name: 'stop' | 'new',
  work: readonly Work[],
  sender: { principal: string; reviews(asker: Asker): boolean },
): StopPlan {
  const isOwn = ({ principal }: Work): boolean => principal === sender.principal;
  const mayEnd = (each: Work): boolean => isOwn(each) || sender.reviews(each.asker);
  const isOnlyOwn = name === 'stop' ? work.some(isOwn) : !work.every(mayEnd);
  const ends = work.filter(isOnlyOwn ? isOwn : mayEnd);
  return { ends, leaves: work.filter((each) => !ends.includes(each)) };
}

/** The open turns of a session, and then its waiting messages. */
async function workIn(store: Store, sessionId: string): Promise<Work[]> {
  // In this order, a message that a turn takes meanwhile is found twice rather than never.
  const messages = await waitingMessages(store, sessionId);
  const turns = await listTurns(store, [sessionId], 'open');
  return [
    ...turns.map((turn) => ({ sessionId, asker: turn.asker, principal: turn.principal, unasked: turn.unasked, turn })),
    ...messages.map(({ asker, trigger }) => ({
      sessionId,
      asker,
      principal: principalKeyOf(asker),
      unasked: isUnasked(trigger),
    })),
  ];
}

/** The session's own work and, for a /stop, that of the scheduled runs which would post there. */
async function workAt(
  { store }: AdmissionContext,
  { sessionId, asker }: Envelope,
  name: 'stop' | 'new',
): Promise<Work[]> {
  const { address, formerChat } = asker;
  const addresses = formerChat ? [address, { ...address, chat: formerChat }] : [address];
  const scheduled = name === 'stop' ? await scheduledRunsAt(store, addresses) : [];
  return (await Promise.all([sessionId, ...scheduled].map((id) => workIn(store, id)))).flat();
}

/** The work that has the session's lease, or is next to get it. The session attends to nothing else until it rests. */
function runningIn(work: readonly Work[], sessionId: string): Work | undefined {
  const here = work.filter((each) => each.sessionId === sessionId);
  const atWork = here.find(({ turn }) => turn && turn.state !== 'held');
  if (atWork) return atWork.turn?.state === 'running' ? atWork : undefined;
  return here.find(({ principal }) => !here.some((other) => other.turn && other.principal === principal));
}

const namesOf = (work: readonly Work[]): string =>
  new Intl.ListFormat('en').format(new Set(work.map(({ asker }) => asker.person.name)));

/** What is said at once. Stopped work says so itself, unless it is `told` here. */
function replyFor(name: 'stop' | 'new', { ends, leaves }: StopPlan, told: boolean): string | undefined {
  const stopped = told ? [STOPPED.user_cancelled] : [];
  if (name === 'new') return leaves.length === 0 ? AFRESH : [...stopped, notAfresh(namesOf(leaves))].join(' ');
  if (ends.length === 0) return leaves.length === 0 ? NOTHING_TO_STOP : notYours(namesOf(leaves));
  return told ? [...stopped, ...(leaves.length > 0 ? [othersGoOn(namesOf(leaves))] : [])].join(' ') : undefined;
}

/** Stores a /stop or /new in each session whose work it ends, and gives what it says at once. */
export async function admitStop(
  context: AdmissionContext,
  envelope: Envelope,
  name: 'stop' | 'new',
  inChat: (reply?: string) => NewPart[],
): Promise<string | undefined> {
  const { config, store } = context;
  const { asker, sessionId, messageId } = envelope;
  // A messenger may offer a command again, and it must not end the work that has come since.
  if (await hasArrived(store, envelope)) return undefined;

  const work = await workAt(context, envelope, name);
  const plan = planStop(name, work, {
    principal: principalKeyOf(asker),
    reviews: (other) => isReviewerOf(config, asker, other),
  });
  const endsIn = (id: string): Work[] => plan.ends.filter((each) => each.sessionId === id);
  const principalsIn = (id: string): string[] => [...new Set(endsIn(id).map(({ principal }) => principal))];

  for (const id of new Set(plan.ends.map((each) => each.sessionId))) {
    if (id === sessionId) continue;
    await keep(context, { ...envelope, sessionId: id, messageId: `${messageId} ${id}` }, 'stop', {
      ends: principalsIn(id),
    });
    context.stored(id, 'control', asker.person.id);
  }

  const running = runningIn(work, sessionId);
  // Work cannot say that it has stopped while another's turn is in its way, and unasked work may say nothing.
  const isBehindAnother = running !== undefined && plan.leaves.includes(running);
  const told = endsIn(sessionId).length > 0 && (isBehindAnother || endsIn(sessionId).every(({ unasked }) => unasked));
  const reply = replyFor(name, plan, told);
  const kind = name === 'new' && plan.leaves.length === 0 ? 'new' : endsIn(sessionId).length > 0 ? 'stop' : 'handled';
  await keep(context, envelope, kind, { ends: principalsIn(sessionId), told: told || undefined }, inChat(reply));
  if (told) for (const { turn } of endsIn(sessionId)) await withdraw(store, turn?.waiting, asker);
  if (kind !== 'handled') context.stored(sessionId, 'control', asker.person.id);
  return reply;
}
