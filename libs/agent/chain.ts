import { sha256 } from '../core/ids.js';
import type { Message } from '../core/messages.js';
import { blankState, copyState, type Opening, type Progress, type SessionState } from './state.js';

export interface Checkpoint {
  seq: number;
  /** A `Delta`, as JSON. */
  body: string;
  /** The SHA-256 of `body`, which holds the parent's hash. */
  hash: string;
}

/** What changed since the parent, so that its size does not depend on the length of the session. */
interface Delta {
  parent: string;
  /** On a base, `append` is the whole history and `opened` is repeated. */
  base?: { generation: number };
  append: Message[];
  plainBefore: number;
  personalTo?: string;
  opened?: Opening;
  /** Missing when no turn is open. */
  progress?: Progress;
}

/** The state as of one checkpoint. It is never changed: work on a copy. */
export interface Head {
  seq: number;
  hash: string;
  state: SessionState;
  /** The size of the checkpoints from the latest base on. */
  bytes: number;
}

export const ORIGIN: Head = { seq: 0, hash: '', state: blankState(), bytes: 0 };

export class BrokenChain extends Error {
  override readonly name = 'BrokenChain';
}

/** The checkpoint that takes `head` to `state`, or nothing if they are the same. */
export function seal(
  head: Head,
  state: SessionState,
): { checkpoint: Checkpoint; isBase: boolean; head: Head } | undefined {
  const isBase = head.seq === 0 || state.generation !== head.state.generation;
  const before = isBase ? blankState() : head.state;
  const { generation, messages, plainBefore, personalTo, turn } = state;
  const rest = (of: SessionState): string =>
    JSON.stringify([
      of.generation,
      of.messages.length,
      of.plainBefore,
      of.personalTo,
      of.turn?.opening.id,
      of.turn?.progress,
    ]);
  if (rest(state) === rest(head.state)) return undefined;

  const delta: Delta = {
    parent: head.hash,
    base: isBase ? { generation } : undefined,
    append: messages.slice(before.messages.length),
    plainBefore,
    personalTo,
    opened: turn?.opening.id === before.turn?.opening.id ? undefined : turn?.opening,
    progress: turn?.progress,
  };
  const body = JSON.stringify(delta);
  const [seq, hash] = [head.seq + 1, sha256(body)];
  const bytes = body.length + (isBase ? 0 : head.bytes);
  return { checkpoint: { seq, body, hash }, isBase, head: { seq, hash, state: copyState(state), bytes } };
}

/**
 * The one restore path. It folds checkpoints that follow `known`, or that start at a base, and checks every link.
 * Throws a `BrokenChain` that names the first bad one.
 */
export function restore(known: Head, checkpoints: readonly Checkpoint[]): Head {
  let head = checkpoints.length === 0 ? known : { ...known, state: copyState(known.state) };
  for (const [position, { seq, body, hash }] of checkpoints.entries()) {
    if (sha256(body) !== hash) throw new BrokenChain(`Checkpoint ${seq} does not match its hash`);
    const { parent, base, append, plainBefore, personalTo, opened, progress }: Delta = JSON.parse(body);
    const startsHere = base !== undefined && position === 0;
    if (!startsHere && (parent !== head.hash || seq !== head.seq + 1)) {
      throw new BrokenChain(`Checkpoint ${seq} does not follow checkpoint ${head.seq}`);
    }
    const { generation, messages, turn } = base ? blankState(base.generation) : head.state;
    for (const message of append) messages.push(message);
    const opening = opened ?? turn?.opening;
    const state = { generation, messages, plainBefore, personalTo, turn: opening && progress && { opening, progress } };
    head = { seq, hash, state, bytes: body.length + (base ? 0 : head.bytes) };
  }
  return head;
}
