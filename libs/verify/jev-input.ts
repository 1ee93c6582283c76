import type { JsonObject } from '../core/json.js';
import type { Redact } from '../core/secrets.js';
import type { Observation, Remark } from '../core/verdict.js';
import type { Questions } from '../models/jev/questions.js';
import { type JevRequest, spareBytes } from '../models/jev/request.js';
import { fitObservations, fitRemarks } from './fit.js';

export interface JevInput {
  questions: Questions;
  /** What goes uncut. It must be redacted already. */
  whole: JsonObject;
  earlier: readonly Remark[];
  observations: readonly Observation[];
  /** The evidence goes whole too, or not at all. */
  uncut?: boolean;
}

/** Without this, correct answers are blocked for want of evidence that is there. */
const PROVENANCE =
  'thisTurnObservations are the real inputs and results of the tool calls made for this very request, in order.';

/** As much as a request could hold. */
const MOST_TOKENS = 22_000;
const EARLIER_SHARE = 0.2;

/**
 * The request, with its evidence redacted and then visibly shortened until it fits. There is none when the whole part
 * leaves no room. The size is measured as sent, since JSON's escapes can make a text six times as long.
 */
export function jevRequest(input: JevInput, redact: Redact): JevRequest | undefined {
  const earlier = input.earlier.map(({ from, text }) => ({ from, text: redact(text) }));
  const observations = input.observations.map((each) => ({
    ...each,
    input: redact(each.input),
    result: redact(each.result),
  }));
  function requestWith(remarks: readonly Remark[], calls: readonly Observation[]): JevRequest | undefined {
    const state = {
      ...input.whole,
      earlierConversation: remarks.map((each) => ({ ...each })),
      provenance: PROVENANCE,
      thisTurnObservations: calls.map((each) => ({ ...each })),
    };
    const request = { state, questions: input.questions };
    return spareBytes(request) >= 0 ? request : undefined;
  }

  if (input.uncut) return requestWith(earlier, observations);
  for (let room = MOST_TOKENS; room > 0; room = Math.floor(room * 0.8)) {
    const request = requestWith(fitRemarks(earlier, room * EARLIER_SHARE), fitObservations(observations, room));
    if (request) return request;
  }
  return undefined;
}
