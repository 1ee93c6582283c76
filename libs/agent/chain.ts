import { sha256 } from '../core/ids.js';
import type { Delta } from './delta.js';
import type { Format1Delta } from './format-1.js';
import { upgradeDelta } from './format-1.js';
import type { OpenTurn } from './state.js';
import { blankState, copyState, findTurn, type SessionState } from './state.js';

export interface Checkpoint {
  seq: number;
  /** A `Delta`, as JSON. */
  body: string;
  /** The SHA-256 of `body`, which holds the parent's hash. */
  hash: string;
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

/** Whether a turn has begun since `before`, or has taken a correction. */
function hasNewOpening(before: SessionState, { opening }: OpenTurn): boolean {
  const known = findTurn(before, opening.id);
  return !known || known.opening.lastSeq !== opening.lastSeq;
}

/** The open turns of `after` that are new, or have moved on, since `before`. */
export function changedTurns(before: SessionState, after: SessionState): OpenTurn[] {
  const progressOf = (turn?: OpenTurn): string => JSON.stringify(turn?.progress);
  return after.turns.filter(
    (turn) => hasNewOpening(before, turn) || progressOf(findTurn(before, turn.opening.id)) !== progressOf(turn),
  );
}

/** The checkpoint that takes `head` to `state`, or nothing if they are the same. */
export function seal(
  head: Head,
  state: SessionState,
): { checkpoint: Checkpoint; isBase: boolean; head: Head } | undefined {
  const { generation, messages, plainBefore, turns } = state;
  const outline = (of: SessionState): string =>
    [of.generation, of.messages.length, of.plainBefore, of.turns.length].join();
  if (outline(state) === outline(head.state) && changedTurns(head.state, state).length === 0) return undefined;

  const isBase = head.seq === 0 || generation !== head.state.generation;
  const before = isBase ? blankState() : head.state;
  const changed = changedTurns(before, state);
  const delta: Delta = {
    format: 2,
    parent: head.hash,
    base: isBase ? { generation } : undefined,
    append: messages.slice(before.messages.length),
    plainBefore,
    turns: turns.map((turn) => ({
      id: turn.opening.id,
      opening: hasNewOpening(before, turn) ? turn.opening : undefined,
      progress: changed.includes(turn) ? turn.progress : undefined,
    })),
  };
  const body = JSON.stringify(delta);
  const [seq, hash] = [head.seq + 1, sha256(body)];
  const bytes = body.length + (isBase ? 0 : head.bytes);
  return { checkpoint: { seq, body, hash }, isBase, head: { seq, hash, state: copyState(state), bytes } };
}

/** Applies a delta to a state that the caller owns. */
function apply(state: SessionState, { append, plainBefore, turns }: Delta): SessionState {
  for (const message of append) state.messages.push(message);
  const open = turns.map(({ id, ...changed }) => {
    const { opening, progress } = { ...findTurn(state, id), ...changed };
    if (!opening || !progress) throw new BrokenChain(`Turn ${id} goes on, but never began`);
    return { opening, progress };
  });
  return { ...state, plainBefore, turns: open };
}

/**
 * The one restore path. It folds checkpoints that follow `known`, or that start at a base, and checks every link.
 * Throws a `BrokenChain` that names the first bad one.
 */
export function restore(known: Head, checkpoints: readonly Checkpoint[]): Head {
  let head = checkpoints.length === 0 ? known : { ...known, state: copyState(known.state) };
  for (const [position, { seq, body, hash }] of checkpoints.entries()) {
    if (sha256(body) !== hash) throw new BrokenChain(`Checkpoint ${seq} does not match its hash`);
    const stored: Delta | Format1Delta = JSON.parse(body);
    const { parent, base } = stored;
    const startsHere = base !== undefined && position === 0;
    if (!startsHere && (parent !== head.hash || seq !== head.seq + 1)) {
      throw new BrokenChain(`Checkpoint ${seq} does not follow checkpoint ${head.seq}`);
    }
    const before = base ? blankState(base.generation) : head.state;
    const state = apply(before, 'format' in stored ? stored : upgradeDelta(stored, before));
    head = { seq, hash, state, bytes: body.length + (base ? 0 : head.bytes) };
  }
  return head;
}
