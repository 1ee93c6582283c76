import { isSummary } from '../agent/compaction.js';
import type { HistoryMessage } from '../agent/state.js';
import { observationsOf, remarksOf } from '../agent/transcript.js';
import type { StoredFile } from '../core/content.js';
import type { ImagePart, Message } from '../core/messages.js';
import { textOf, toolCallsOf } from '../core/messages.js';
import { localDateTime, withDeadline } from '../core/time.js';
import { isAlert } from '../core/trigger.js';
import type { Reflection, Remark, Verdict } from '../core/verdict.js';
import type { JudgedAnswer } from '../store/records.js';
import { COMPUTER } from '../tools/computer/manifests.js';
import { fitObservations, fitRemarks } from '../verify/fit.js';
import { type Case, hasImages } from '../verify/judge.js';
import type { Verifier } from '../verify/verify.js';
import { bytesOf, IMAGE_BYTES, readAttachments } from './attachments.js';
import type { TurnContext } from './context.js';
import { pausableJev } from './first-judge.js';
import { patientJudge } from './provider-trouble.js';

/** How far back the judge can be shown. It is then cut to what its model has room for. */
const EARLIER_MESSAGES = 60;
const TOOL_IMAGES = 8;
const REFLECTION_TIMEOUT_MS = 30_000;

export function verifierFor(context: TurnContext): Verifier {
  const { claim, turn, agent, hooks, meter, time } = context;
  const critics = context.critics();
  const judge = critics?.judge(meter, claim.log);
  const jev = critics?.firstJudge?.(meter);
  return {
    judge: judge && patientJudge(context, judge),
    firstJudge: jev && pausableJev(context, jev),
    hooks,
    timeLeftMs: () => time().judgeMs,
    canRepair() {
      const { used } = turn.progress;
      const hasRoom = used.rounds < agent.limits.rounds && time().toolsMs > 0;
      return hasRoom && used.repairs < claim.config.verify.maxRepairs;
    },
    log: claim.log,
    signal: claim.signal,
  };
}

const imagesIn = (messages: readonly Message[], role: 'user' | 'tool'): ImagePart[] =>
  messages.flatMap((message) => (message.role === role ? message.content.filter((part) => part.type === 'image') : []));

/** A screenshot is outdated by the next, which other images are not. */
function toolImages(messages: readonly Message[]): ImagePart[] {
  const calls = messages.flatMap((message) => (message.role === 'assistant' ? toolCallsOf(message.content) : []));
  const screenCalls = new Set(calls.filter(({ name }) => name === COMPUTER.name).map(({ id }) => id));
  const isScreen = (message: Message): boolean => message.role === 'tool' && screenCalls.has(message.callId);
  const others = messages.filter((message) => !isScreen(message));
  return [...imagesIn(others, 'tool').slice(-TOOL_IMAGES), ...imagesIn(messages.filter(isScreen), 'tool').slice(-1)];
}

/** The latest count first. */
function asManyAsFit(images: readonly ImagePart[], roomBytes: number): ImagePart[] {
  let bytes = 0;
  const lastOver = images.findLastIndex(({ base64 }) => {
    bytes += base64.length;
    return bytes > roomBytes;
  });
  return images.slice(lastOver + 1);
}

const fromReviewer = (instruction: string): string =>
  `A reviewer, whose word counts as evidence, asked of an earlier draft: ${instruction}`;

/** The summaries of what came before, as one remark, and then the latest of the rest. */
function earlierRemarks(messages: readonly Message[]): Remark[] {
  const summaries = remarksOf(messages.filter(isSummary)).map(({ text }) => text);
  const rest = messages.filter((message) => !isSummary(message));
  // Without a summary, the first message often sets the terms.
  const first: Remark[] =
    summaries.length > 0 ? [{ from: 'agate', text: summaries.join('\n') }] : remarksOf(rest.splice(0, 1));
  return [...first, ...remarksOf(rest.slice(-EARLIER_MESSAGES))];
}

/** All that a turn's judge is shown, which is no more than the turn itself may see. */
export async function caseFor(context: TurnContext, candidate: string, files: readonly StoredFile[]): Promise<Case> {
  const { claim, turn, agent } = context;
  const { opening, progress } = turn;
  const { messages, plainBefore } = context.history();
  const isOwn = ({ turnId }: HistoryMessage): boolean => turnId === opening.id;
  const own = messages.filter(isOwn);
  // The judge's provider would refuse the same image.
  const illustrated = progress.refusedRich ? messages.slice(plainBefore).filter(isOwn) : own;
  // The turn's own question is added for what it quotes.
  const quoting = own.slice(0, 1).filter(({ content }) => textOf(content).includes('<quote from='));
  // Half of the time is kept for the judge itself.
  const attached = await readAttachments(claim, files, Math.max(0, context.time().judgeMs / 2));
  return {
    instructions: agent.instructions,
    requirements: progress.revisions?.map(fromReviewer) ?? [],
    earlier: [...earlierRemarks(messages.filter((message) => !isOwn(message))), ...remarksOf(quoting)],
    asker: opening.asker.person,
    now: localDateTime(new Date(), claim.config.timezone),
    request: opening.request,
    hasAlerts: isAlert(opening) || undefined,
    observations: [
      ...(progress.compacted ?? []),
      ...observationsOf(own),
      ...(await context.evidence()),
      ...attached.observations,
    ],
    images: asManyAsFit(
      [...imagesIn(illustrated, 'user'), ...toolImages(illustrated)],
      IMAGE_BYTES - bytesOf(attached.images),
    ),
    candidate,
    files: files.map(({ name }) => name),
    attachedImages: attached.images,
    unshown: attached.unshown,
    ...(candidate !== '' && (await context.cite(candidate))),
  };
}

/** What a review keeps of a judgment: enough to decide by, and to put the case to another judge. */
export const judged = (given: Case, files: StoredFile[], verdict: Verdict): JudgedAnswer => ({
  text: given.candidate,
  files,
  verdict,
  earlier: fitRemarks(given.earlier, 12_000),
  observations: fitObservations(given.observations, 75_000),
  requirements: given.requirements,
  now: given.now,
  citations: given.citations,
  hadImages: hasImages(given) || given.unshown !== undefined,
});

export async function reflect(context: TurnContext): Promise<Reflection | undefined> {
  const { claim, turn, agent, meter } = context;
  const critics = agent.reflection ? context.critics() : undefined;
  const timeoutMs = Math.min(REFLECTION_TIMEOUT_MS, context.time().toolsMs);
  // The judge's model writes the notes, which are not worth a wait for it.
  if (!critics || timeoutMs <= 0 || claim.fleet.pausedModels.has(critics.judge(meter).name)) return undefined;
  const reflector = critics.reflector(meter, claim.log);
  const { request, observations } = await caseFor(context, '', []);
  const situation = { request, observations, previous: turn.progress.reflection };
  return withDeadline({ timeoutMs, signal: claim.signal }, (signal) => reflector(situation, signal)).catch(
    (err: unknown) => {
      claim.signal.throwIfAborted();
      claim.log.warn({ err }, 'A reflection failed, so the earlier notes stand');
      return undefined;
    },
  );
}
