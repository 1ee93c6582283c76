import { addShared, addWork, askedIn, forgetHistory, markWhatItSees } from '../agent/history.js';
import { runLoop } from '../agent/loop.js';
import type { Candidate } from '../agent/state.js';
import { isUndecided } from '../config/bindings.js';
import { newId } from '../core/ids.js';
import { agateNote, textOf, textPart } from '../core/messages.js';
import { referenceTo } from '../core/passage.js';
import { principalKey } from '../core/principal.js';
import { parentOf } from '../core/trigger.js';
import { Parked } from '../core/waiting.js';
import { type InboxRow, inboxRows } from '../store/inbox.js';
import type { HeldAnswer, JudgedAnswer } from '../store/records.js';
import { readResultTool } from '../tools/long-result.js';
import { verify } from '../verify/verify.js';
import { endingIfAccessLost } from './access.js';
import { askHumanTool } from './ask-human.js';
import type { Claim } from './claim.js';
import type { Extensions, TurnContext } from './context.js';
import { isJudged, prepareTurn } from './context.js';
import type { Ending } from './draft.js';
import { isOvertaken, record, turnIn } from './draft.js';
import { decline, deliver, hold, openReview, park, shadow, staySilent, stop, waitFor } from './endings.js';
import type { Engine } from './engine.js';
import { shareLanes } from './fair-share.js';
import type { Feature } from './feature.js';
import { answeredEditAmong, takeInput } from './input.js';
import { caseFor, judged, verifierFor } from './judging.js';
import { decideBinding } from './memberships.js';
import { ACCESS_UNKNOWN, stopNotice } from './notices.js';
import { agentFor, openTurn } from './opening.js';
import { type Lane, portsOf } from './ports.js';
import { waitOut } from './provider-trouble.js';
import { deliveryOf, grantOf, withinGrant } from './rights.js';
import { sendMessageTool } from './send-message.js';
import { staySilentTool } from './stay-silent.js';

/** Where a turn takes up its work. */
export type Start =
  | { from: 'inbox'; rows: InboxRow[] }
  | { from: 'checkpoint'; turnId: string }
  | { from: 'revision'; turnId: string; held: HeldAnswer; instruction: string }
  | { from: 'judgment'; turnId: string; held: HeldAnswer };

/** Runs a turn until it ends or has to wait. */
export type TurnRunner = (claim: Claim, start: Start) => Promise<Ending>;

const extensionsOf = (features: readonly Feature[]): Extensions => ({
  tools: (context) => [
    readResultTool(context.results),
    ...(context.agent.sendTo.length > 0 ? [sendMessageTool(context)] : []),
    askHumanTool(context),
    ...(context.conduct.mayStaySilent ? [staySilentTool(context)] : []),
    ...features.flatMap((feature) => feature.tools?.(context) ?? []),
  ],
  evidence: async (context) => (await Promise.all(features.map((feature) => feature.evidence?.(context) ?? []))).flat(),
  cite: async (context, candidate) => features.find(({ cite }) => cite)?.cite?.(context, candidate),
  beforeCall: async (context, tool) => features.find(({ beforeCall }) => beforeCall)?.beforeCall?.(context, tool),
});

export function turnRunner(engine: Engine, features: readonly Feature[], draining: AbortSignal): TurnRunner {
  const withShare = shareLanes();
  return async (claim, start) => {
    const { config, draft } = claim;
    const edit = start.from === 'inbox' && (await answeredEditAmong(claim, start.rows));
    if (edit) return ({ taken }) => void taken.add(edit.seq);
    // Each run of a schedule starts afresh, so that its thousandth costs what its first did.
    if (start.from === 'inbox' && start.rows.some(({ body }) => body.trigger.kind === 'schedule'))
      forgetHistory(draft.state);
    const asked = start.from === 'inbox' ? start.rows[0]?.body : turnIn(draft, start.turnId).opening;
    if (asked) await decideBinding(claim, asked);
    const turn = start.from === 'inbox' ? openTurn(claim, draft, start.rows) : turnIn(draft, start.turnId);
    const { id, agent: name } = turn.opening;
    const configured = agentFor(config, turn.opening) === name ? config.agents[name] : undefined;
    const staff = engine.staff.get(name);
    if (!configured && isUndecided(config, turn.opening.asker))
      return stop(claim, id, 'input_blocked', { notice: ACCESS_UNKNOWN });
    if (!configured || !staff) return stop(claim, id, 'input_blocked');
    // A reviewer who sends an answer back starts the work afresh, with the rights that the agent has today.
    if (!turn.progress.grant || 'held' in start) turn.progress.grant = grantOf(config, configured);
    const agent = withinGrant(configured, turn.progress.grant);

    const context = prepareTurn({ claim, engine, turn, agent, staff }, extensionsOf(features));
    const { unread } = turn.progress;
    async function readAndWork(): Promise<Ending> {
      const rows =
        start.from === 'inbox' ? start.rows : unread && (await inboxRows(claim.store, claim.sessionId, unread));
      if (rows && !(await takeInput(context, rows))) return stop(claim, id, 'input_blocked');
      // This is read first, since `takeUp` ends the wait.
      const share = {
        principal: principalKey(turn.opening.principal),
        hasJustYielded: turn.progress.waiting?.for === 'lane',
      };
      takeUp(context, start);
      return withShare(claim, share, (shareLane) => work(context, { draining, shareLane }));
    }
    const ending = await readAndWork().catch((error: unknown) => {
      if (error instanceof Parked) return park(id, error.shortage);
      throw error;
    });
    context.time();
    return ending;
  };
}

/** Ends a turn's wait, and brings in what it goes on from. */
function takeUp(context: TurnContext, start: Start): void {
  const { claim, turn } = context;
  if ('held' in start) takeUpHeld(context);
  if (start.from === 'revision') revise(context, start.held, start.instruction);
  turn.progress.waiting = undefined;
  turn.progress.personalTo ??= parentOf(turn.opening.trigger)?.personalTo;
  markWhatItSees(claim.draft.state, turn);
  if (start.from === 'judgment') turn.progress.unjudged = candidateOf(start.held);
}

const candidateOf = ({ text, cutShort }: HeldAnswer): Candidate => ({
  reason: cutShort ? 'actionable_partial' : 'natural',
  text,
});

/** Sets a turn to work again after a reviewer's decision. If others have spoken since, its question is put again. */
function takeUpHeld(context: TurnContext): void {
  const { claim, turn } = context;
  const { state } = claim.draft;
  // The allowance starts afresh, or the turn that used it up would end again at once.
  turn.progress.used = { ms: 0, rounds: 0, repairs: 0 };
  if (!isOvertaken(claim.draft, turn)) return;
  const asked = new Set(askedIn(state.messages, turn).map(({ content }) => textOf(content)));
  addShared(state, turn, agateNote('You are now back at this earlier message, whose answer was held.'));
  for (const text of asked) addShared(state, turn, { role: 'user', content: [textPart(text)] });
}

/** Loop, verify, repair, until there is an ending. It throws `Parked` where the turn has joined a line. */
async function work(context: TurnContext, lane: Lane): Promise<Ending> {
  const { claim } = context;
  const { opening, progress } = context.turn;
  const { id } = opening;
  const ports = portsOf(context, lane);
  for (;;) {
    if (!progress.unjudged) {
      const end = await runLoop(ports);
      if (end.kind === 'stopped' && end.fault) await waitOut(context, end.fault);
      if (end.kind === 'stopped')
        return stop(claim, id, end.reason, { notice: stopNotice(end.reason, end.fault?.kind) });
      if (end.kind === 'waiting') return waitFor(claim, id, end.wait);
      if (end.kind === 'silent' || isSilence(context, end.text)) return staySilent(id);
      progress.unjudged = { reason: end.reason, text: claim.redact(end.text) };
    }
    const ending = await complete(context, progress.unjudged);
    progress.unjudged = undefined;
    if (ending) return ending;
    await ports.checkpoint();
  }
}

/** Some models choose silence by writing nothing, and in the last round they have no other way. */
const isSilence = ({ conduct, turn }: TurnContext, text: string): boolean =>
  conduct.mayStaySilent && text.trim() === '' && turn.progress.files.length === 0;

/** Has a candidate verified. Gives nothing when it has gone back for repair. */
async function complete(context: TurnContext, { reason, text }: Candidate): Promise<Ending | undefined> {
  const { claim, turn, conduct } = context;
  const { progress, opening } = turn;
  const { files } = progress;
  const cutShort = reason === 'actionable_partial' || undefined;
  if (!isJudged(opening)) {
    const sources = (await context.cite(text))?.citations?.map(referenceTo);
    return deliver(claim, opening.id, { by: 'nobody', text, files, cutShort, sources });
  }

  context.show({ doing: 'checking' });
  const attempt = progress.repairs + 1;
  const given = await caseFor(context, text, files);
  const { verdict, completion, requirements } = await verify(verifierFor(context), given, attempt);
  const forReview = (): JudgedAnswer => ({ ...judged({ ...given, requirements }, files, verdict), cutShort });
  record(claim.draft, turn, { type: 'candidate', attempt, reason, text, verdict });

  // In shadow the asker is sent nothing, not even a notice.
  const lost = deliveryOf(context) !== 'shadow' && (await endingIfAccessLost(claim, opening));
  if (lost) return lost;
  if (completion.next === 'repair') {
    progress.used.repairs++;
    sendBack(context, text, `It failed its check:\n${completion.instruction}`);
    return undefined;
  }
  const delivery = deliveryOf(context);
  if (delivery === 'shadow') return shadow(claim, opening.id, forReview());
  if (completion.next === 'hold') {
    // A reviewer who has sent the answer back is waiting for it.
    if (conduct.onFail === 'decline' && !progress.revisions) return decline(claim, opening.id);
    return hold(claim, opening.id, { kind: 'answer', ...forReview(), escalation: completion.escalation });
  }
  if (delivery === 'approve') return hold(claim, opening.id, { kind: 'answer', ...forReview(), needsApproval: true });
  const sources = given.citations?.map(referenceTo);
  return async (draft) => {
    if (isSampled(claim)) await openReview(claim, draft, turn, newId(), { kind: 'sample', ...forReview() });
    await deliver(claim, opening.id, { by: 'judge', text, files, cutShort, sources }, forReview)(draft);
  };
}

const isSampled = ({ config }: Claim): boolean => Math.random() < config.review.sample;

/** The held files stay behind, since no tool detaches one and it may be a file that the reviewer objects to. */
function revise(context: TurnContext, { text, files }: HeldAnswer, given: string): void {
  const { progress } = context.turn;
  const instruction = context.claim.redact(given);
  progress.revisions = [...(progress.revisions ?? []), instruction];
  progress.files = [];
  const detached = files.length > 0 ? '\n\nIts files were not sent either. Attach again those that should go.' : '';
  sendBack(context, text, `A reviewer asks:\n${instruction}${detached}`);
}

/** The draft goes into a note that no other person's turn sees, so the history never shows as said what was not sent. */
function sendBack({ claim, turn }: TurnContext, text: string, why: string): void {
  turn.progress.repairs++;
  const advice =
    'Write the whole answer again, using tools if you need evidence. Do not mention the draft or this note.';
  const note = agateNote(`This draft of yours was not sent:\n${text}\n\n${why}\n\n${advice}`);
  turn.progress.isPrivate = true;
  addWork(claim.draft.state, turn, note);
}
