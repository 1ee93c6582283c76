import { describePassage, type Passage } from '../core/passage.js';
import { head } from '../core/text.js';
import { localDateTime } from '../core/time.js';
import { answersWithTerms, listAnswers, type VerifiedAnswer } from '../store/knowledge/answers.js';
import {
  type FoundPassage,
  passagesWithKeys,
  type SearchedSegment,
  withSnapshot,
} from '../store/knowledge/passages.js';
import { syncedSourceIds } from '../store/knowledge/sources.js';
import type { Store } from '../store/store.js';
import { bestHits } from './index/bm25.js';
import { createPostingsWriter } from './index/postings.js';
import { parseQuery } from './index/terms.js';
import { withSameQuestionFirst } from './same-question.js';
import type { Scope } from './scope.js';

export { type Scope, scopeOf } from './scope.js';

/** The `source` of a verified answer. No configured source can have this name. */
export const VERIFIED_SOURCE = 'verified answers';

const MAX_QUERY_CHARACTERS = 4000;
const ANSWERS_CONSIDERED = 40;
/** Stored segments count from 1. */
const ANSWERS_SEGMENT = 0;
/** The room for eight passages, with the lines that name them. */
const RESULT_CHARACTERS = 23_000;
/** For a passage's mark, and the line breaks around it. */
const MARK_CHARACTERS = 40;

const idsOf = ({ sources }: Scope): string[] => sources.map(({ id }) => id);

/** Parentheses would end a Markdown link. */
const encodeSegment = (segment: string): string =>
  encodeURIComponent(segment).replace(/[()]/g, (each) => (each === '(' ? '%28' : '%29'));

function documentPassage({ sources }: Scope, { sourceId, segmentId, ordinal, ...passage }: FoundPassage): Passage[] {
  const source = sources.find(({ id }) => id === sourceId);
  if (!source) return [];
  const path = passage.document.split('/').map(encodeSegment).join('/');
  const url = source.kind === 'sitemap' ? passage.document : source.url?.replaceAll('{path}', path);
  return [{ ...passage, source: source.name, ...(url && { url }) }];
}

const answerPassage = (
  { timezone }: Scope,
  { key, id, question, answer, by, verifiedAt }: VerifiedAnswer,
): Passage => ({
  key,
  source: VERIFIED_SOURCE,
  document: id,
  titles: [question],
  verified: { by: by.name, on: /\d{4}-\d\d-\d\d/.exec(localDateTime(verifiedAt, timezone))?.[0] ?? '' },
  text: answer,
});

/** Lets verified answers be scored with the documents, each as a document of one passage. */
function segmentOf(answers: { terms: string[] }[]): SearchedSegment {
  const writer = createPostingsWriter();
  for (const { terms } of answers) writer.add(terms, 0);
  return {
    id: ANSWERS_SEGMENT,
    size: answers.length,
    removed: [],
    length: answers.reduce((sum, { terms }) => sum + terms.length, 0),
    postings: new Map([...writer.packed()].map(({ term, packed }) => [term, packed])),
  };
}

/** Eight passages of documents always fit, unless their names are very long. Long verified answers may not. */
function thatFit(passages: Passage[], limit: number): Passage[] {
  let room = RESULT_CHARACTERS * Math.max(1, limit / 8);
  return passages.slice(0, limit).filter((passage) => {
    room -= MARK_CHARACTERS + describePassage(passage).length + passage.text.length;
    return room >= 0;
  });
}

/** The passages and verified answers in scope that match a query, best first. */
export async function searchKnowledge(store: Store, scope: Scope, text: string, limit: number): Promise<Passage[]> {
  const query = parseQuery(head(text, MAX_QUERY_CHARACTERS));
  const terms = [...query.weights.keys()];
  if (terms.length === 0) return [];
  const kept = scope.agent === undefined ? [] : await answersWithTerms(store, scope.agent, terms, ANSWERS_CONSIDERED);
  const answers = kept.map((answer) => answerPassage(scope, answer));

  const ranked = await withSnapshot(store, idsOf(scope), async (index) => {
    const segments = await index.segments([...terms, ...query.bonuses.keys()]);
    const hits = bestHits([segmentOf(kept), ...segments], query, limit);
    const found = await index.passagesAt(hits);
    return hits.flatMap(({ segmentId, ordinal }) => {
      if (segmentId === ANSWERS_SEGMENT) return answers[ordinal] ?? [];
      const passage = found.find((each) => each.segmentId === segmentId && each.ordinal === ordinal);
      return passage ? documentPassage(scope, passage) : [];
    });
  });
  // Another ranker's passages, such as those of a search by embeddings, would be merged into `ranked` here.
  return thatFit(withSameQuestionFirst(query, ranked, answers), limit);
}

/** Those of these passages that are still in the index and in scope, in the order of their keys. */
export async function passagesByKey(store: Store, scope: Scope, keys: readonly string[]): Promise<Passage[]> {
  if (keys.length === 0) return [];
  const found = await passagesWithKeys(store, idsOf(scope), keys);
  const answers = scope.agent === undefined ? [] : await listAnswers(store, { agent: scope.agent, keys });
  const passages = [
    ...found.flatMap((passage) => documentPassage(scope, passage)),
    ...answers.map((answer) => answerPassage(scope, answer)),
  ];
  const byKey = new Map(passages.map((passage) => [passage.key, passage]));
  return [...new Set(keys)].flatMap((key) => byKey.get(key) ?? []);
}

/** The names of the sources in scope that have never finished a sync. */
export async function unsyncedSources(store: Store, scope: Scope): Promise<string[]> {
  const synced = await syncedSourceIds(store, idsOf(scope));
  return scope.sources.filter(({ id }) => !synced.includes(id)).map(({ name }) => name);
}
