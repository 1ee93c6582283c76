import { z } from 'zod';
import type { JsonObject } from '../../core/json.js';
import { parseJson } from '../arguments.js';
import type { DraftCall } from '../wire.js';

export const CallFragment = z.object({
  index: z.number().nullish(),
  id: z.string().nullish(),
  extra_content: z.record(z.string(), z.json()).nullish(),
  function: z
    .object({
      name: z.string().nullish(),
      // Some local servers send the object itself.
      arguments: z.union([z.string(), z.looseObject({}).transform((value) => JSON.stringify(value))]).nullish(),
    })
    .nullish(),
});

export interface CallCollector {
  add(fragment: z.infer<typeof CallFragment>): void;
  calls: DraftCall[];
  /** What a server has attached to a call and wants back with it, such as Gemini's signature. */
  extras: Map<DraftCall, JsonObject>;
}

/** Some servers send this before or after a call's real arguments. */
const PLACEHOLDER = '{}';

const isWhole = (text: string): boolean => text.trimEnd().endsWith('}') && parseJson(text) !== undefined;

/**
 * Joins streamed fragments into calls. `index` should tell calls apart, but servers put every call at index 0, and omit
 * or repeat ids and names. So a call also starts with a new name, a name and a new id, or a second JSON object.
 */
export function collectCalls(): CallCollector {
  const calls: DraftCall[] = [];
  const latest = new Map<number, DraftCall>();
  const named = new Map<string, DraftCall>();
  const extras = new Map<DraftCall, JsonObject>();

  function start(index: number, id: string, name: string): DraftCall {
    const call: DraftCall = { type: 'tool_call', id, name, arguments: '' };
    calls.push(call);
    latest.set(index, call);
    if (id) named.set(`${index} ${id}`, call);
    return call;
  }

  return {
    calls,
    extras,
    add(fragment) {
      const index = fragment.index ?? 0;
      const id = fragment.id ?? '';
      const name = fragment.function?.name ?? '';
      let text = fragment.function?.arguments ?? '';
      let call = named.get(`${index} ${id}`) ?? latest.get(index) ?? start(index, id, name);
      latest.set(index, call);
      call.id ||= id;
      call.name ||= name;
      if (name && (name !== call.name || (id && id !== call.id))) {
        call = start(index, id, name);
      } else if (text.startsWith('{') && isWhole(call.arguments)) {
        const continues = id ? id === call.id : !name;
        // The same arguments again are a closing copy of the call, which must not run twice.
        if (text === call.arguments || (continues && text === PLACEHOLDER)) text = '';
        else if (continues && call.arguments === PLACEHOLDER) call.arguments = '';
        else call = start(index, id, call.name);
      }
      call.arguments += text;
      if (fragment.extra_content) extras.set(call, fragment.extra_content);
    },
  };
}
