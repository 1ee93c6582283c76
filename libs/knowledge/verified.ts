import { OperatorError } from '../core/errors.js';
import { derivedId } from '../core/ids.js';
import { type AnswerContent, addAnswer, changeAnswer, type VerifiedAnswer } from '../store/knowledge/answers.js';
import type { Store } from '../store/store.js';
import { createAnalyzer, isEnglish } from './index/terms.js';
import { storable } from './storable.js';

export {
  type AnswerFilter,
  findAnswer,
  listAnswers,
  retireAnswer,
  type VerifiedAnswer,
} from '../store/knowledge/answers.js';

export const MAX_QUESTION_CHARACTERS = 1000;
export const MAX_ANSWER_CHARACTERS = 6000;

type Wording = Pick<VerifiedAnswer, 'question' | 'answer' | 'by'>;

function lengthProblem(what: string, text: string, limit: number): string | undefined {
  const { length } = storable(text).trim();
  if (length === 0) return `The ${what} is empty. Write one.`;
  return length > limit ? `The ${what} has ${length} characters, and the limit is ${limit}. Shorten it.` : undefined;
}

/** Says why a question and its answer cannot be kept, if they cannot. */
export const answerProblem = ({ question, answer }: Omit<Wording, 'by'>): string | undefined =>
  lengthProblem('question', question, MAX_QUESTION_CHARACTERS) ??
  lengthProblem('answer', answer, MAX_ANSWER_CHARACTERS);

function contentOf(id: string, wording: Wording): AnswerContent {
  const problem = answerProblem(wording);
  if (problem) throw new OperatorError(problem);
  const [question, answer] = [storable(wording.question).trim(), storable(wording.answer).trim()];
  const analyze = createAnalyzer();
  const language = { english: isEnglish(`${question}\n${answer}`) };
  const questionTerms = analyze(question, language);
  return {
    question,
    answer,
    by: { id: wording.by.id, name: storable(wording.by.name) },
    key: derivedId('verified', id, question, answer),
    // The question counts twice, as a passage's heading does.
    terms: [...questionTerms, ...questionTerms, ...analyze(answer, language)],
    questionTerms,
  };
}

/** Keeps an answer, unless one has this id already. Throws an `OperatorError` with what `answerProblem` says. */
export async function keepAnswer(
  store: Store,
  { id, agent, askedBy, sessionId, ...wording }: Omit<VerifiedAnswer, 'key' | 'verifiedAt'>,
): Promise<void> {
  await addAnswer(store, { id, agent, askedBy, sessionId, ...contentOf(id, wording) });
}

/**
 * The answer then counts as verified by its editor, today. Returns false if there is none with this id, or if `key` is
 * given and someone has changed the answer since it had that key.
 */
export const editAnswer = async (store: Store, id: string, wording: Wording, key?: string): Promise<boolean> =>
  changeAnswer(store, id, contentOf(id, wording), key);
