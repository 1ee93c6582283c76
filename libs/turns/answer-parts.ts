import type { OpenTurn } from '../agent/state.js';
import type { Button } from '../channels/channel.js';
import { pagesOf } from '../channels/formatter/format.js';
import type { Frame } from '../channels/formatter/jobs.js';
import { paragraph, strong } from '../channels/markdown/build.js';
import { partsOfPages } from '../channels/parts.js';
import { derivedId } from '../core/ids.js';
import { destinationOf } from '../core/trigger.js';
import type { NewPart, Outcome } from '../store/records.js';
import type { Claim } from './claim.js';
import { type Draft, prefaceOf } from './draft.js';
import { answerFrom, CUT_SHORT, EDITED } from './notices.js';

export type Answer = Omit<Extract<Outcome, { kind: 'answered' }>, 'kind'>;

/** The fixed lines around an answer, which say what it is about, who wrote it and what it rests on. */
function frameOf({ by, sources, author, cutShort }: Answer, preface: string | undefined): Omit<Frame, 'platform'> {
  const mark = by === 'edit' ? EDITED : cutShort && CUT_SHORT;
  return {
    before: [
      ...(preface ? [paragraph(preface)] : []),
      ...(author === undefined ? [] : [paragraph(strong(answerFrom(author)))]),
    ],
    sources,
    after: mark ? [paragraph({ type: 'emphasis', children: [{ type: 'text', value: mark }] })] : [],
  };
}

/** An answer as outbox parts: its pages, with `buttons` under the last, and then its files. */
export async function answerParts(
  claim: Pick<Claim, 'sessionId' | 'signal' | 'log'>,
  draft: Draft,
  turn: OpenTurn,
  answer: Answer,
  buttons?: Button[],
): Promise<NewPart[]> {
  const { id: turnId, questionId } = turn.opening;
  const address = destinationOf(turn.opening);
  if (address.platform === 'local') return [];
  const frame = { platform: address.platform, ...frameOf(answer, prefaceOf(draft, turn)) };
  const pages = partsOfPages(address, await pagesOf(answer.text, frame, claim), derivedId(turnId, 'answer'), turnId);
  const files = answer.files.map(
    (file, position): NewPart => ({
      key: derivedId(turnId, 'file', position),
      address,
      content: { kind: 'file', sessionId: claim.sessionId, file },
      turnId,
    }),
  );
  const parts = [...pages, ...files];
  const [first, lastPage] = [parts[0]?.content, pages.at(-1)?.content];
  if (first?.kind === 'message' || first?.kind === 'file') first.replyTo = questionId;
  if (lastPage?.kind === 'message') lastPage.buttons = buttons;
  return parts.map((part) => ({ ...part, isAnswer: true }));
}
