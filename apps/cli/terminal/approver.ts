import type { Line } from '../../../libs/admission/local/line.js';
import { pause } from '../../../libs/core/time.js';
import { choicesFor } from '../../../libs/review/actions.js';
import type { PersonAction, ToolRequest } from '../../../libs/store/records.js';
import type { Review } from '../../../libs/store/reviews.js';
import { describeQuestion } from './question.js';
import type { Screen } from './screen.js';

const RECHECK_MS = 500;

type Answer = { action: PersonAction; input?: string } | undefined;

/** Puts a review to the person, and gives whether it is now decided. It remembers what they allow for the session. */
export function approverOn(screen: Screen, line: Line): (review: Review) => Promise<boolean> {
  const allowed = new Set<string>();

  async function aboutCall({ item }: Review, { tool, reason }: ToolRequest, signal: AbortSignal): Promise<Answer> {
    // With the reason, so that what a hook wants asked is still asked.
    const grant = JSON.stringify([tool, reason]);
    if (allowed.has(grant)) return { action: 'allow' };
    screen.print(describeQuestion(item, screen.paint));
    const reply = await screen.ask(`Allow? [y] once  [s] every ${tool} this session  [N] no: `, signal);
    const word = reply?.trim().toLowerCase() ?? '';
    if (word === 's' || word === 'session') allowed.add(grant);
    if (word === 'y' || word === 'yes' || allowed.has(grant)) return { action: 'allow' };
    return { action: 'deny', input: /^\s*no?[\s,:]+(\S.*)/i.exec(reply ?? '')?.[1] };
  }

  async function aboutOther({ item }: Review, signal: AbortSignal): Promise<Answer> {
    const choices = choicesFor(item.subject);
    screen.print(describeQuestion(item, screen.paint));
    const menu = choices.map(({ label }, position) => `[${position + 1}] ${label}`).join('  ');
    for (;;) {
      const word = (await screen.ask(`${menu}  [Enter] Later: `, signal))?.trim().toLowerCase();
      if (!word) return undefined;
      const choice = choices.find(({ label }, position) => [`${position + 1}`, label.toLowerCase()].includes(word));
      if (!choice) {
        screen.print('Type one of the numbers, or only Enter to leave it open.');
        continue;
      }
      const input = choice.asksFor && (await screen.ask(`${choice.asksFor} > `, signal));
      if (!choice.asksFor || input?.trim()) return { action: choice.action, input };
    }
  }

  /** Ends the question once the review is decided elsewhere or the daemon is gone. */
  async function watch({ id }: Review, moot: AbortController): Promise<void> {
    for (await pause(RECHECK_MS, moot.signal); !moot.signal.aborted; await pause(RECHECK_MS, moot.signal)) {
      if (!(await line.isOpen(id).catch(() => false))) moot.abort();
    }
  }

  return async (review) => {
    const { subject } = review.item;
    const moot = new AbortController();
    void watch(review, moot);
    const { signal } = moot;
    const answer = await (subject.kind === 'tool' ? aboutCall(review, subject, signal) : aboutOther(review, signal));
    moot.abort();
    if (!answer) return !(await line.isOpen(review.id));
    const { counted, say } = await line.decide(review.id, answer.action, answer.input);
    if (counted) return true;
    screen.print(say);
    return !(await line.isOpen(review.id));
  };
}
