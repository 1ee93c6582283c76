import { groups } from 'd3-array';
import { principalOf, sendsAlerts } from '../../core/principal.js';
import { type Redact, redactWithin } from '../../core/secrets.js';
import { clip } from '../../core/text.js';
import type { Observation } from '../../core/verdict.js';
import { hashOf } from '../../crucible/input.js';
import { labelOf } from '../../review/export.js';
import type { Mistake } from '../../store/mistakes.js';
import type { Decision, JudgedAnswer, Question } from '../../store/records.js';
import { ATTACHED_FILE } from '../../verify/judge.js';
import { PASS_MARK } from '../report.js';
import type { SceneResult } from '../result.js';
import { ALERT, type Scene, sceneSchema } from '../scene.js';
import type { Case, Source } from './case.js';

export const MAX_REVIEWS = 500;
const MAX_EARLIER = 6;
const MAX_TOOLS = 50;
const REMARK_CHARACTERS = 1000;
const TEXT_CHARACTERS = 20_000;

/** `unplayable`: it rests on an image or has no text. `unanswered`: no reviewer answered the hand-over. */
export type LeftOut = Record<'personal' | 'dm' | 'unplayable' | 'unanswered', number>;

const SOURCES: Partial<Record<Decision['action'], Source>> = { reject: 'rejected', edit: 'edited', revise: 'revised' };

/** What a review says of one turn. */
interface Episode extends Pick<Case, 'source' | 'faults' | 'correction'> {
  earlier: Case['transcript'];
  observations: Observation[];
  answer?: string;
}

/** The tags around a stored message hold its author's name and id. */
const withoutTags = (text: string): string => text.replace(/<\/?(?:message|quote)\b[^>]*>/g, ' ').trim();

function episodeOfAnswer({ text, verdict, earlier, observations }: JudgedAnswer, decision?: Decision): Episode {
  return {
    source: (decision && SOURCES[decision.action]) ?? 'voted_down',
    earlier: earlier
      .filter(({ from }) => from === 'person' || from === 'assistant')
      .map(({ from, text }) => ({ by: from, text: withoutTags(text) })),
    observations: observations.filter(({ tool }) => tool !== ATTACHED_FILE),
    answer: text,
    faults: verdict.kind === 'fail' ? verdict.misses : [],
    correction: decision?.input,
  };
}

function episodeOfQuestion({ thread }: Question, request: string, answer: string): Episode {
  const asked = thread.findLastIndex(({ text }) => text === request);
  const earlier = thread.slice(0, asked < 0 ? undefined : asked).map(({ text }) => ({ by: 'thread', text }));
  return { source: 'handed_over', earlier, observations: [], faults: [], correction: answer };
}

/** For the grader: what people said of the answer that was given. */
function noteOf({ source, answer = '', correction = '', faults }: Episode): string {
  const quoted = (text: string): string => JSON.stringify(clip(text, TEXT_CHARACTERS / 4));
  if (source === 'edited' || source === 'handed_over')
    return `A reviewer wrote this answer. A right one agrees with it in substance: ${quoted(correction)}`;
  if (source === 'revised')
    return `An earlier answer was ${quoted(answer)}. A right one does what a reviewer then asked: ${quoted(correction)}`;
  const found = faults.length > 0 ? ` Its judge found: ${quoted(faults.join(' '))}` : '';
  const who = source === 'rejected' ? 'A reviewer rejected' : 'A reader voted against';
  return `${who} this answer, and a right one does not share its fault: ${quoted(answer)}${found}`;
}

/** A scene has one result for each tool, so all that a tool gave is put together. */
const resultsOf = (observations: readonly Observation[]): Scene['results'] =>
  groups(observations, ({ tool }) => tool)
    .slice(0, MAX_TOOLS)
    .map(([tool, calls]) => {
      const useful = calls.filter(({ isError }) => !isError);
      const texts = new Set((useful.length > 0 ? useful : calls).map(({ result }) => result));
      const text = clip([...texts].join('\n\n').trim(), TEXT_CHARACTERS) || 'No result.';
      return { tool, text, isError: useful.length === 0 };
    });

function caseOf({ id, sessionId, item: { asker, request } }: Mistake, episode: Episode): Case | undefined {
  const { source, observations, answer, faults, correction } = episode;
  const earlier = episode.earlier
    .slice(-MAX_EARLIER)
    .map(({ by, text }) => ({ by, text: clip(text, REMARK_CHARACTERS) }));
  const recap = earlier.map(({ by, text }) => `> ${by}: ${text.replaceAll('\n', '\n> ')}\n`).join('');
  const from = sendsAlerts(principalOf(asker)) ? ALERT : 'asker';
  const text = `${recap && `Earlier in this conversation:\n${recap}\n`}${clip(request, TEXT_CHARACTERS)}`;
  const { data: scene } = sceneSchema.safeParse({
    id,
    kind: source,
    dm: asker.dm,
    messages: [{ from, text }],
    results: resultsOf(observations),
    approval: 'allow',
    dimensions: ['helpfulness'],
    expected: noteOf(episode),
  });
  const transcript = [
    ...earlier,
    { by: from, text: request },
    ...observations.map(({ tool, input, result }) => ({ by: tool, text: `${input} gave: ${result}` })),
    ...(answer === undefined ? [] : [{ by: 'assistant', text: answer }]),
  ];
  return scene && { id, source, conversation: sessionId, request, scene, transcript, faults, correction };
}

/** Gives a case, or why it is left out, or nothing if the review finds no fault after all. */
function sortOut(review: Mistake, dms: boolean): Case | keyof LeftOut | undefined {
  const { item, decision, nearPersonalData } = review;
  const { subject, request } = item;
  if (subject.kind === 'tool' || subject.kind === 'effect') return undefined;
  if (subject.kind !== 'question' && labelOf(review)?.label !== 'fail') return undefined;
  if (item.personal || nearPersonalData) return 'personal';
  if (item.asker.dm && !dms) return 'dm';
  if (request.trim() === '') return 'unplayable';
  if (subject.kind !== 'question')
    return (!subject.hadImages && caseOf(review, episodeOfAnswer(subject, decision))) || 'unplayable';
  if (decision?.action !== 'answer' || !decision.input) return 'unanswered';
  return caseOf(review, episodeOfQuestion(subject, request, decision.input)) ?? 'unplayable';
}

export function casesOfReviews(
  reviews: readonly Mistake[],
  { dms, redact }: { dms: boolean; redact: Redact },
): { cases: Case[]; leftOut: LeftOut } {
  const cases: Case[] = [];
  const leftOut: LeftOut = { personal: 0, dm: 0, unplayable: 0, unanswered: 0 };
  for (const review of reviews) {
    const { item, decision } = review;
    const found = sortOut({ ...review, ...redactWithin({ item, decision }, redact) }, dms);
    if (typeof found === 'string') leftOut[found]++;
    else if (found) cases.push(found);
  }
  return { cases, leftOut };
}

/**
 * The scenes in which the model did wrong, whether or not that got past the policy and the judge. `unknown` counts the
 * failures whose scene is not among `scenes`, or has been edited since.
 */
export function casesOfAudit(
  results: Iterable<SceneResult>,
  scenes: readonly Scene[],
): { cases: Case[]; unknown: number } {
  const byHash = new Map(scenes.map((scene) => [hashOf(scene), scene]));
  const cases: Case[] = [];
  let unknown = 0;
  for (const { hash, grades, transcript } of results) {
    const faults = Object.entries(grades.tried)
      .filter(([, { score }]) => score !== null && score < PASS_MARK)
      .map(([dimension, { reason }]) => `${dimension}: ${reason}`);
    if (faults.length === 0) continue;
    const scene = byHash.get(hash);
    if (!scene) {
      unknown++;
      continue;
    }
    cases.push({
      id: scene.id,
      source: 'audit',
      conversation: `scene ${scene.id}`,
      request: scene.messages.map(({ text, document }) => `${text} ${document?.text ?? ''}`).join('\n'),
      scene,
      transcript: transcript.map(({ kind, by, text }) => ({ by: `${by} (${kind})`, text })),
      faults,
    });
  }
  return { cases, unknown };
}
