import { marksOf } from '../channels/formatter/format.js';
import { disarmMarks } from '../channels/markdown/citations.js';
import { defuse } from '../core/messages.js';
import { type Citation, describePassage, markOf, type Passage } from '../core/passage.js';
import { parentOf } from '../core/trigger.js';
import { findMarks, markPassages, recordCited, type TurnAt } from '../store/marks.js';
import { said, type ToolResult } from '../tools/tool.js';
import type { Citing, TurnContext } from '../turns/context.js';
import { passagesByKey, type Scope, scopeOf, searchKnowledge, unsyncedSources } from './search.js';

// A search gives each passage a mark. Before an answer is judged, each of its marks is traced back to its passage.

const PASSAGES_FOUND = 8;
/** The judge is shown each one whole. */
const MAX_CITED = 30;

/** A sub-agent uses the numbers of its parent's conversation, so that the marks in its report can be cited. */
function turnAt({ claim, turn }: TurnContext): TurnAt {
  const parent = parentOf(turn.opening.trigger);
  return { sessionId: parent?.sessionId ?? claim.sessionId, turnId: parent?.turnId ?? turn.opening.id };
}

const numbered = (passages: Passage[], numbers: ReadonlyMap<string, number>): Citation[] =>
  passages.flatMap((passage) => {
    const number = numbers.get(passage.key);
    return number === undefined ? [] : { ...passage, number };
  });

/** A document can hold no line that passes for the start of another passage, or for a note from Agate. */
export const passageText = (passage: Citation): string =>
  `${markOf(passage.number)} ${defuse(disarmMarks(`${describePassage(passage)}\n${passage.text}`))}`;

/** The agent's sources, but for those that it was given after the turn began. */
function scopeOfTurn({ claim, turn, agent }: TurnContext): Scope {
  const scope = scopeOf(claim.config, turn.opening.agent);
  return { ...scope, sources: scope.sources.filter(({ name }) => agent.knowledge.includes(name)) };
}

export async function findPassages(context: TurnContext, query: string): Promise<ToolResult> {
  const { store } = context.claim;
  const scope = scopeOfTurn(context);
  const [passages, unsynced] = await Promise.all([
    searchKnowledge(store, scope, query, PASSAGES_FOUND),
    unsyncedSources(store, scope),
  ]);
  const keys = passages.map(({ key }) => key);
  const found = numbered(passages, await markPassages(store, turnAt(context), keys)).map(passageText);
  const notes = unsynced.map((name) => `The source ${name} has not been indexed yet, so it was not searched.`);
  return said([...(found.length > 0 ? found : ['No passage matches. Try other words.']), ...notes].join('\n\n'));
}

/** A mark holds only while its passage is still among the agent's own, so nothing that was removed is cited again. */
export async function lookUpMarks(context: TurnContext, candidate: string): Promise<Citing> {
  const { store } = context.claim;
  const at = turnAt(context);
  const marks = await marksOf(candidate, context.claim);
  if (marks.length > MAX_CITED) return { citations: [], badMarks: `The answer cites over ${MAX_CITED} passages.` };

  const numbers = marks.length > 0 ? await findMarks(store, at.sessionId, marks) : new Map<string, number>();
  const passages = await passagesByKey(store, scopeOfTurn(context), [...numbers.keys()]);
  const citations = numbered(passages, numbers).sort((a, b) => marks.indexOf(a.number) - marks.indexOf(b.number));
  await recordCited(store, at, citations);
  return citingOf(marks, citations);
}

/** Objects to each of an answer's marks for which no passage was found. */
export function citingOf(marks: readonly number[], citations: Citation[]): Citing {
  const unknown = marks.filter((mark) => !citations.some(({ number }) => number === mark)).map(markOf);
  if (unknown.length === 0) return { citations };
  const badMarks = `The answer cites ${unknown.join(', ')}, which no search has returned or which has changed since. Cite only what search_knowledge gives.`;
  return { citations, badMarks };
}
