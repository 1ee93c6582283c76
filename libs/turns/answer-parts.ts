import type { OpenTurn } from '../agent/state.js';
import type { Button, Doc } from '../channels/channel.js';
import { paragraph, strong } from '../channels/markdown/build.js';
import { withSources } from '../channels/markdown/citations.js';
import { parseMarkdown } from '../channels/markdown/parse.js';
import { partsFor } from '../channels/parts.js';
import { derivedId } from '../core/ids.js';
import { destinationOf } from '../core/trigger.js';
import type { NewPart, Outcome } from '../store/records.js';
import { type Draft, prefaceOf } from './draft.js';
import { answerFrom, CUT_SHORT, EDITED } from './notices.js';

export type Answer = Omit<Extract<Outcome, { kind: 'answered' }>, 'kind'>;

/** The answer, between the fixed lines that say what it is about, who wrote it and what it rests on. */
function answerDoc({ by, text, sources = [], author, cutShort }: Answer, preface: string | undefined): Doc {
  const doc = withSources(parseMarkdown(text), sources);
  if (author !== undefined) doc.children.unshift(paragraph(strong(answerFrom(author))));
  if (preface) doc.children.unshift(paragraph(preface));
  const mark = by === 'edit' ? EDITED : cutShort && CUT_SHORT;
  if (mark) doc.children.push(paragraph({ type: 'emphasis', children: [{ type: 'text', value: mark }] }));
  return doc;
}

/** An answer as outbox parts: its pages, with `buttons` under the last, and then its files. */
export function answerParts(
  { sessionId }: { sessionId: string },
  draft: Draft,
  turn: OpenTurn,
  answer: Answer,
  buttons?: Button[],
): NewPart[] {
  const { id: turnId, questionId } = turn.opening;
  const address = destinationOf(turn.opening);
  if (address.platform === 'local') return [];
  const pages = partsFor(address, answerDoc(answer, prefaceOf(draft, turn)), derivedId(turnId, 'answer'), turnId);
  const files = answer.files.map(
    (file, position): NewPart => ({
      key: derivedId(turnId, 'file', position),
      address,
      content: { kind: 'file', sessionId, file },
      turnId,
    }),
  );
  const parts = [...pages, ...files];
  const [first, lastPage] = [parts[0]?.content, pages.at(-1)?.content];
  if (first?.kind === 'message' || first?.kind === 'file') first.replyTo = questionId;
  if (lastPage?.kind === 'message') lastPage.buttons = buttons;
  return parts.map((part) => ({ ...part, isAnswer: true }));
}
