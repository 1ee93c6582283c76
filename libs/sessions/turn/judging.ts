import { observationsOf, remarksOf } from '../../agent/transcript.js';
import type { StoredFile } from '../../core/content.js';
import { type ImagePart, type Message, textOf, toolCallsOf } from '../../core/messages.js';
import { withDeadline } from '../../core/time.js';
import type { Reflection, Verdict } from '../../core/verdict.js';
import type { JudgedAnswer } from '../../store/records.js';
import { fitObservations, fitRemarks } from '../../verify/fit.js';
import type { Case } from '../../verify/judge.js';
import type { Verifier } from '../../verify/verify.js';
import { type Critics, llmCritics } from './engine.js';
import type { Scene } from './scene.js';

/** How far back the judge can be shown. It is then cut to what its model has room for. */
const EARLIER_MESSAGES = 60;
const TOOL_IMAGES = 8;
/** As sent, and well within what a provider takes in one request. */
const IMAGE_BYTES = 20_000_000;
const REFLECTION_TIMEOUT_MS = 30_000;

/** While the history holds personal data, only the model that has seen it may look at the work. */
function criticsFor({ claim, engine, models }: Scene): Critics | undefined {
  if (claim.draft.state.personalTo === undefined) return engine.critics;
  const [model] = models();
  return model && llmCritics(model);
}

export const verifierFor = (scene: Scene): Verifier => ({
  judge: criticsFor(scene)?.judge(scene.meter),
  hooks: scene.hooks,
  timeLeftMs: () => scene.time().judgeMs,
  canRepair() {
    const { used } = scene.turn.progress;
    const hasRoom = used.rounds < scene.agent.limits.rounds && scene.time().toolsMs > 0;
    return hasRoom && used.repairs < scene.claim.config.verify.maxRepairs;
  },
  log: scene.claim.log,
  signal: scene.claim.signal,
});

const imagesIn = (messages: readonly Message[], role: 'user' | 'tool'): ImagePart[] =>
  messages.flatMap((message) => (message.role === role ? message.content.filter((part) => part.type === 'image') : []));

/** A screenshot is outdated by the next, which other images are not. */
function toolImages(messages: readonly Message[]): ImagePart[] {
  const calls = messages.flatMap((message) => (message.role === 'assistant' ? toolCallsOf(message.content) : []));
  const screenCalls = new Set(calls.filter(({ name }) => name === 'computer').map(({ id }) => id));
  const isScreen = (message: Message): boolean => message.role === 'tool' && screenCalls.has(message.callId);
  const others = messages.filter((message) => !isScreen(message));
  return [...imagesIn(others, 'tool').slice(-TOOL_IMAGES), ...imagesIn(messages.filter(isScreen), 'tool').slice(-1)];
}

/** The latest count first. */
function asManyAsFit(images: readonly ImagePart[]): ImagePart[] {
  let bytes = 0;
  const lastOver = images.findLastIndex(({ base64 }) => {
    bytes += base64.length;
    return bytes > IMAGE_BYTES;
  });
  return images.slice(lastOver + 1);
}

const fromReviewer = (instruction: string): string =>
  `A reviewer, whose word counts as evidence, asked of an earlier draft: ${instruction}`;

export function caseFor({ claim, turn, agent }: Scene, candidate: string, files: readonly StoredFile[]): Case {
  const { messages, plainBefore } = claim.draft.state;
  const { from } = turn.progress;
  const now = messages.slice(from);
  // The judge's provider would refuse the same image.
  const illustrated = turn.progress.refusedRich ? messages.slice(Math.max(from, plainBefore)) : now;
  const before = messages.slice(Math.max(1, from - EARLIER_MESSAGES), from);
  // The first message may be a summary of all that came before. This turn's own is added for what it quotes.
  const opener = now.slice(0, 1).filter(({ content }) => textOf(content).includes('<quote from='));
  return {
    instructions: agent.instructions,
    requirements: turn.progress.revisions?.map(fromReviewer) ?? [],
    earlier: remarksOf([...messages.slice(0, Math.min(1, from)), ...before, ...opener]),
    request: turn.opening.request,
    observations: [...(turn.progress.compacted ?? []), ...observationsOf(now)],
    images: asManyAsFit([...imagesIn(illustrated, 'user'), ...toolImages(illustrated)]),
    candidate,
    files: files.map(({ name }) => name),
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
  hadImages: given.images.length > 0,
});

export async function reflect(scene: Scene): Promise<Reflection | undefined> {
  const { claim, turn, agent, meter } = scene;
  const reflector = agent.reflection ? criticsFor(scene)?.reflector(meter) : undefined;
  const timeoutMs = Math.min(REFLECTION_TIMEOUT_MS, scene.time().toolsMs);
  if (!reflector || timeoutMs <= 0) return undefined;
  const { request, observations } = caseFor(scene, '', []);
  const situation = { request, observations, previous: turn.progress.reflection };
  return withDeadline({ timeoutMs, signal: claim.signal }, (signal) => reflector(situation, signal)).catch(
    (err: unknown) => {
      claim.signal.throwIfAborted();
      claim.log.warn({ err }, 'A reflection failed, so the earlier notes stand');
      return undefined;
    },
  );
}
