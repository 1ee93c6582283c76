import { TimeoutError, withDeadline } from '../core/time.js';
import { nameOf } from '../models/catalog.js';
import { BudgetError } from '../models/meter.js';
import { ModelError, mayPass } from '../models/model.js';
import { loadFile } from '../store/files.js';
import type { InboxRow } from '../store/inbox.js';
import type { Upload } from '../store/records.js';
import { takeLock } from '../tools/locks.js';
import type { TurnContext } from './context.js';
import { patiently } from './provider-trouble.js';

const TRANSCRIBE_TIMEOUT_MS = 60_000;
/** It outlasts the pause after one hang. It is no longer, since the person could type, and their later messages wait. */
const PATIENCE_MS = 180_000;

const NOT_SET_UP = '[A voice note. It cannot be heard here: ask the person to type instead.]';
const NOT_PAID_FOR =
  '[A voice note that was not transcribed, since the budget does not pay for it. Tell the person so.]';
const FAILED = '[A voice note that could not be transcribed. Tell the person so.]';

async function speechIn(context: TurnContext, { id, name }: Upload): Promise<string> {
  const { claim, engine, meter } = context;
  const { transcribe } = engine;
  const model = claim.config.models.transcribe;
  const audio = transcribe && model && (await loadFile(claim.store, claim.sessionId, id));
  if (!audio) return NOT_SET_UP;
  const deadline = { timeoutMs: TRANSCRIBE_TIMEOUT_MS, signal: claim.signal };
  const call = (): Promise<string> => withDeadline(deadline, (signal) => transcribe(audio, name, signal, meter));
  return claim.redact(await patiently(context, nameOf(model), call, PATIENCE_MS));
}

/** A recording is in memory for as long as its call takes, so the long ones take turns. */
const LONG_RECORDINGS = { resource: 'long recordings', places: 4 };
const LONG_BYTES = 8 * 2 ** 20;

async function speechInTurn(context: TurnContext, upload: Upload): Promise<string> {
  const { claim, engine } = context;
  if (upload.bytes <= LONG_BYTES || !engine.transcribe) return speechIn(context, upload);
  const unlock = await takeLock(claim.store, claim, LONG_RECORDINGS);
  return unlock ? speechIn(context, upload).finally(unlock) : FAILED;
}

/**
 * What is said in the voice notes of these messages, by upload. It throws `Parked` where a call has to wait, and does not
 * pay again for what it had heard by then.
 */
export async function transcriptsOf(context: TurnContext, rows: readonly InboxRow[]): Promise<Record<string, string>> {
  const { claim, turn } = context;
  const uploads = rows.flatMap(({ kind, body }) => (kind === 'message' && body.uploads) || []);
  const heard = { ...turn.progress.transcripts };
  turn.progress.transcripts = heard;
  let hasWaitedInVain = false;

  function explain(err: unknown): string {
    claim.signal.throwIfAborted();
    if (err instanceof BudgetError) return NOT_PAID_FOR;
    if (!(err instanceof ModelError || err instanceof TimeoutError)) throw err;
    claim.log.warn({ err }, 'A voice note could not be transcribed');
    hasWaitedInVain = err instanceof ModelError && mayPass(err);
    return FAILED;
  }

  // One at a time, since the turn's limit counts only the calls that have ended.
  for (const upload of uploads.filter(({ voice }) => voice)) {
    heard[upload.id] ??= hasWaitedInVain ? FAILED : await speechInTurn(context, upload).catch(explain);
  }
  turn.progress.transcripts = undefined;
  return heard;
}
