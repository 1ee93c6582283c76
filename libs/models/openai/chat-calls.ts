import { z } from 'zod';
import { parseJson } from '../arguments.js';
import type { DraftCall } from '../wire.js';

export const CallFragment = z.object({
  index: z.number().nullish(),
  id: z.string().nullish(),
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
}

/**
 * Joins streamed fragments into calls. `index` should tell calls apart, but servers put every call at index 0, and omit
 * or repeat ids and names. So a call also starts with a new name, a name and a new id, or a second JSON object.
 */
export function collectCalls(): CallCollector {
  const calls: DraftCall[] = [];
  const latest = new Map<number, DraftCall>();

  function start(index: number, id: string, name: string): DraftCall {
    const call: DraftCall = { type: 'tool_call', id, name, arguments: '' };
    calls.push(call);
    latest.set(index, call);
    return call;
  }

  return {
    calls,
    add(fragment) {
      const index = fragment.index ?? 0;
      const id = fragment.id ?? '';
      const name = fragment.function?.name ?? '';
      const text = fragment.function?.arguments ?? '';
      let call = latest.get(index) ?? start(index, id, name);
      call.id ||= id;
      call.name ||= name;
      if (name && (name !== call.name || (id && id !== call.id))) {
        call = start(index, id, name);
      } else if (text.startsWith('{') && parseJson(call.arguments) !== undefined) {
        // The same arguments again are a closing copy of the call, which must not run twice.
        if (text === call.arguments) return;
        call = start(index, id, call.name);
      }
      call.arguments += text;
    },
  };
}
