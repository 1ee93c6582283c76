import { runLoop } from '../../agent/loop.js';
import { blankState } from '../../agent/state.js';
import { newId } from '../../core/ids.js';
import { agateNote } from '../../core/messages.js';
import type { DeliverableReason } from '../../core/termination.js';
import type { InboxRow } from '../../store/inbox.js';
import type { HeldAnswer, JudgedAnswer } from '../../store/records.js';
import type { Tool } from '../../tools/tool.js';
import { verify } from '../../verify/verify.js';
import type { Start, TurnRunner } from '../advance.js';
import type { Claim, Ending } from '../claim.js';
import { ask, deliver, record, stop, tell, turnOf, waitForChildren, waitForReview } from '../endings.js';
import { memoryTools } from '../memory/tools.js';
import { PARTLY_BLOCKED } from '../notices.js';
import { agentFor, entryOf, openTurn } from '../opening.js';
import { delegateTool } from '../tools/delegate.js';
import { scheduleTools } from '../tools/schedules.js';
import { sendMessageTool } from '../tools/send-message.js';
import type { Engine } from './engine.js';
import { caseFor, judged, verifierFor } from './judging.js';
import { portsOf } from './ports.js';
import { promptOf } from './prompt.js';
import { composeScene, type Scene } from './scene.js';

interface Candidate {
  reason: DeliverableReason;
  text: string;
}

/** The tools that need more than the layer of tools has. */
const sessionTools = (scene: Scene): Tool[] => [
  delegateTool(scene),
  ...memoryTools(scene),
  ...scheduleTools(scene),
  ...(scene.agent.sendTo.length > 0 ? [sendMessageTool(scene)] : []),
];

export const turnRunner =
  (engine: Engine, draining: AbortSignal): TurnRunner =>
  async (claim, start) => {
    // Each run of a schedule starts afresh, so that its thousandth costs what its first did.
    if (start.from === 'inbox' && start.rows.some((row) => entryOf(row).mode === 'SCHEDULER')) {
      claim.draft.state = blankState(claim.draft.state.generation + 1);
    }
    const turn = start.from === 'inbox' ? openTurn(claim, start.rows) : turnOf(claim.draft);
    const name = turn.opening.agent;
    const agent = agentFor(claim.config, turn.opening) === name ? claim.config.agents[name] : undefined;
    if (!agent) return stop(claim, 'input_blocked');

    const scene = composeScene({ claim, engine, turn, agent }, sessionTools);
    if (start.from === 'inbox' && !(await takeInput(scene, start.rows))) return stop(claim, 'input_blocked');
    const ending = await work(scene, start, draining);
    scene.time();
    return ending;
  };

/** Gives false if the hooks leave nothing to answer. */
async function takeInput(scene: Scene, rows: readonly InboxRow[]): Promise<boolean> {
  const { claim, engine, turn, hooks, workspace } = scene;
  const { draft } = claim;
  if (draft.state.messages.length === 0) await hooks.observe('SessionStart', {});
  const prompt = await promptOf({ claim, hooks, workspace, transcribe: engine.transcribe }, rows);
  turn.opening = { ...turn.opening, request: prompt?.request ?? '' };
  const { asker, agent, entry, request } = turn.opening;
  record(draft, { type: 'turn_started', asker, agent, mode: entry.mode, request });
  if (!prompt) return false;
  if (prompt.blocked > 0) tell(draft, PARTLY_BLOCKED, 'blocked');
  draft.state.messages.push(prompt.message);
  draft.state.personalTo ??= entry.parent?.personalTo;
  return true;
}

/** Loop, verify, repair, until there is an ending. */
async function work(scene: Scene, start: Start, draining: AbortSignal): Promise<Ending> {
  const { claim, turn } = scene;
  const ports = portsOf(scene, draining);
  turn.progress.awaiting = undefined;
  // A person's decision starts the allowance afresh, or the turn that used it up would end again at once.
  if ('held' in start) turn.progress.used = { ms: 0, rounds: 0, repairs: 0 };
  if (start.from === 'revision') revise(scene, start.held, start.instruction);

  let candidate: Candidate | undefined =
    start.from === 'judgment'
      ? { reason: start.held.cutShort ? 'actionable_partial' : 'natural', text: start.held.text }
      : undefined;
  for (; ; candidate = undefined) {
    if (!candidate) {
      const end = await runLoop(ports);
      if (end.kind === 'stopped') return stop(claim, end.reason);
      if (end.kind === 'waiting') {
        return end.wait.for === 'children' ? waitForChildren : waitForReview(claim, end.wait.id, end.wait.subject);
      }
      candidate = { reason: end.reason, text: claim.redact(end.text) };
    }
    const ending = await complete(scene, candidate);
    if (ending) return ending;
    await ports.checkpoint();
  }
}

/** Gives nothing when the candidate has gone back for repair. */
async function complete(scene: Scene, { reason, text }: Candidate): Promise<Ending | undefined> {
  const { claim, turn } = scene;
  const { progress, opening } = turn;
  const { files } = progress;
  const cutShort = reason === 'actionable_partial' || undefined;
  if (opening.entry.parent || opening.entry.skipVerify) return deliver(claim, { by: 'nobody', text, files, cutShort });

  claim.show({ doing: 'checking' });
  const attempt = progress.repairs + 1;
  const given = caseFor(scene, text, files);
  const { verdict, completion, requirements } = await verify(verifierFor(scene), given, attempt);
  const forReview = (): JudgedAnswer => ({ ...judged({ ...given, requirements }, files, verdict), cutShort });
  record(claim.draft, { type: 'candidate', attempt, reason, text, verdict });

  switch (completion.next) {
    case 'repair':
      progress.used.repairs++;
      sendBack(scene, text, `It failed its check:\n${completion.instruction}`);
      return undefined;
    case 'hold': {
      const { escalation } = completion;
      return waitForReview(claim, newId(), { kind: 'answer', ...forReview(), escalation });
    }
    case 'deliver':
      return async (draft) => {
        if (isSampled(claim)) await ask(claim, draft, newId(), { kind: 'sample', ...forReview() });
        await deliver(claim, { by: 'judge', text, files, cutShort })(draft);
      };
  }
}

const isSampled = ({ config }: Claim): boolean => Math.random() < config.review.sample;

/** The held files stay behind, since no tool detaches one and it may be a file that the reviewer objects to. */
function revise(scene: Scene, { text, files }: HeldAnswer, instruction: string): void {
  const { progress } = scene.turn;
  progress.revisions = [...(progress.revisions ?? []), instruction];
  progress.files = [];
  const detached = files.length > 0 ? '\n\nIts files were not sent either. Attach again those that should go.' : '';
  sendBack(scene, text, `A reviewer asks:\n${instruction}${detached}`);
}

/** The draft goes into a note, so that the history never shows as said what nobody was sent. */
function sendBack({ claim, turn }: Scene, text: string, why: string): void {
  turn.progress.repairs++;
  const advice =
    'Write the whole answer again, using tools if you need evidence. Do not mention the draft or this note.';
  claim.draft.state.messages.push(agateNote(`This draft of yours was not sent:\n${text}\n\n${why}\n\n${advice}`));
}
