import { derivedId } from '../core/ids.js';
import { defuse } from '../core/messages.js';
import type { AskedCall, Decision, ExactCall, ToolRequest } from '../store/records.js';
import type { Review } from '../store/reviews.js';

// The calls of one batch that need approval share a request, and its one decision covers each of them.

export const MAX_CALLS_PER_REQUEST = 10;
/** Calls share a request only while their arguments are this short together, so that a card can show each whole. */
const MAX_SHARED_CHARACTERS = 6000;

const NOT_APPROVED = 'This call was not approved, so it was not run. Do not repeat it. Tell the person.';

/** In the order in which they would run. A reviewer numbers them from 1. */
export const callsOf = ({ operationId, tool, args, reason, more = [] }: ToolRequest): AskedCall[] => [
  { operationId, tool, args, reason },
  ...more,
];

export const canShareRequest = (calls: readonly ExactCall[]): boolean =>
  calls.length <= MAX_CALLS_PER_REQUEST &&
  calls.reduce((sum, { args }) => sum + JSON.stringify(args, null, 2).length, 0) <= MAX_SHARED_CHARACTERS;

/** Our own operation id and the final arguments, so that an approval can allow no other call. */
const identityOf = ({ operationId, tool, args }: ExactCall): string[] => [operationId, tool, JSON.stringify(args)];
const keyOf = (call: ExactCall): string => derivedId(...identityOf(call));

export const requestFor = (first: AskedCall, more: AskedCall[]): { id: string; subject: ToolRequest } => ({
  id: derivedId(...[first, ...more].flatMap(identityOf)),
  subject: { kind: 'tool', ...first, more: more.length > 0 ? more : undefined },
});

/** What a decision means for one call. */
export interface Approval extends Pick<Decision, 'by' | 'reason'> {
  isAllowed: boolean;
}

/** Finds what has been decided about exactly this call. */
export function approvalOf(call: ExactCall, reviews: readonly Review[]): Approval | undefined {
  const key = keyOf(call);
  for (const { item, decision } of reviews) {
    if (item.subject.kind !== 'tool' || !decision) continue;
    const number = callsOf(item.subject).findIndex((each) => keyOf(each) === key) + 1;
    const { action, by, reason, picked = [] } = decision;
    if (number > 0) return { isAllowed: action === 'allow' || picked.includes(number), by, reason };
  }
  return undefined;
}

/** What the model is told of a call that was not allowed. */
export function denialText({ by, reason }: Approval): string {
  if (!by || !reason) return NOT_APPROVED;
  const quote = `<quote from=${JSON.stringify(defuse(by.name))}>${defuse(reason)}</quote>`;
  return `${NOT_APPROVED}\nThe reviewer gave this reason, in their own words:\n${quote}`;
}
