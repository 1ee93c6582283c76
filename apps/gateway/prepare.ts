import pLimit from 'p-limit';
import { quotable } from '../../libs/admission/text.js';
import type { IncomingFile } from '../../libs/channels/channel.js';
import { partsFor } from '../../libs/channels/parts.js';
import { bindingOf } from '../../libs/config/bindings.js';
import type { Quote } from '../../libs/core/content.js';
import { derivedId } from '../../libs/core/ids.js';
import { type Repeating, repeat } from '../../libs/core/loops.js';
import { pause, withDeadline } from '../../libs/core/time.js';
import { isAlert } from '../../libs/core/trigger.js';
import { markReady, type UnreadyRow, unreadyRows, unreadySessions } from '../../libs/store/inbox.js';
import { mayUse } from '../../libs/tools/policy.js';
import { RUN_BASH } from '../../libs/tools/shell/manifests.js';
import { conductOf } from '../../libs/turns/conduct.js';
import type { ActiveGateway } from './active.js';
import { type Fetched, fetchUpload } from './uploads.js';

const POLL_EVERY_MS = 5000;
const ROWS_PER_READ = 500;
/** The messages of an album come one by one, and nothing marks the last. */
const ALBUM_WAIT_MS = 1000;
const MAX_FILES = 10;
const HISTORY_MESSAGES = 50;
const HISTORY_TIMEOUT_MS = 20_000;
const ATTACHED_UNREAD = '[An attached file could not be read. The person has been told.]';
const ATTACHED_UNTOLD = '[An attached file could not be read. Say so if the answer depends on it.]';
const QUOTED_UNREAD = '[A file in the quoted message could not be read. Say so if the answer depends on it.]';

const fewHistoriesAtOnce = pLimit(8);

type Prepared = Parameters<typeof markReady>[2];

/** Fetches the files and thread history of stored messages. It runs after they are acknowledged, since it is slow. */
export function prepareMessages(gateway: ActiveGateway): Repeating {
  const { store, wakeFor, signals, lease, log, signal } = gateway;
  const underWay = new Set<string>();
  const read = (sessionId: string): Promise<UnreadyRow[]> => unreadyRows(store, sessionId, ROWS_PER_READ);

  /** The first message of an album waits for the rest. */
  async function gather(sessionId: string): Promise<UnreadyRow[]> {
    const rows = await read(sessionId);
    if (!rows[0]?.body.toFetch?.album) return rows;
    await pause(ALBUM_WAIT_MS, signal);
    return read(sessionId);
  }

  async function prepareSession(sessionId: string): Promise<void> {
    // A /stop ends the downloads, so that the next message does not wait for files that nobody wants.
    const stop = new AbortController();
    const unsubscribe = signals.on('interrupt', sessionId, () => stop.abort());
    const untilStopped = { ...gateway, signal: AbortSignal.any([signal, stop.signal]) };
    const done: [UnreadyRow, Prepared][] = [];
    try {
      for (const row of await gather(sessionId)) done.push([row, await prepare(untilStopped, row)]);
    } catch (error) {
      if (stop.signal.aborted) return;
      throw error;
    } finally {
      unsubscribe();
    }
    // The first row holds back the others, so it goes last and they make one turn.
    for (const [row, prepared] of done.reverse()) await markReady(store, row, prepared);
    const [row] = done[0] ?? [];
    if (row) await wakeFor(sessionId, row.body.asker.person.id);
  }

  const preparer = repeat({ name: 'read the messages to prepare', everyMs: POLL_EVERY_MS, log, signal }, async () => {
    for (const sessionId of await unreadySessions(store, lease.platform, [...underWay], ROWS_PER_READ)) {
      underWay.add(sessionId);
      void prepareSession(sessionId)
        .then(
          preparer.poke,
          (err: unknown) => signal.aborted || log.error({ err, sessionId }, 'Could not prepare a message'),
        )
        .finally(() => underWay.delete(sessionId));
    }
  });
  return preparer;
}

async function prepare(gateway: ActiveGateway, row: UnreadyRow): Promise<Prepared> {
  const { toFetch, ...body } = row.body;
  if (row.stopped) return { kind: 'message', body, replies: [] };
  const files: IncomingFile[] = toFetch?.files ?? [];
  const agent = gateway.config.agents[bindingOf(gateway.config, body.asker)?.agent ?? ''];
  const hasShell = agent !== undefined && mayUse(RUN_BASH, agent.tools, 'DAEMON');

  const fetched: Fetched[] = [];
  for (const file of files.slice(0, MAX_FILES))
    fetched.push(await fetchUpload(gateway, { sessionId: row.sessionId, file, hasShell }));
  const ownCount = files.filter(({ quoted }) => !quoted).length;
  const problems = fetched.slice(0, ownCount).flatMap((each) => ('problem' in each ? each.problem : []));
  if (ownCount > MAX_FILES) problems.push(`I take ${MAX_FILES} files a message, and have left out the rest.`);
  const uploads = fetched.flatMap((each) => ('upload' in each ? each.upload : []));
  const quotedRead = fetched.slice(ownCount).filter((each) => 'upload' in each).length;

  // A bot could answer a notice with another such file, so of an alert's files only the model is told.
  const isQuiet = isAlert(body) || conductOf(gateway.config, body).isQuiet;
  const isEmpty = !isAlert(body) && ownCount > 0 && uploads.length === 0 && body.text.trim() === '';
  const text = [
    body.text,
    ...(problems.length > 0 ? [isQuiet ? ATTACHED_UNTOLD : ATTACHED_UNREAD] : []),
    ...(ownCount + quotedRead < files.length ? [QUOTED_UNREAD] : []),
  ].join('\n');
  return {
    kind: isEmpty ? 'handled' : 'message',
    body: { ...body, text, uploads, earlier: toFetch?.history ? await historyOf(gateway, row) : undefined },
    replies: isQuiet
      ? []
      : partsFor(body.asker.address, problems.join('\n'), derivedId(row.sessionId, row.seq, 'files')),
  };
}

async function historyOf(
  { channel, redact, log, signal }: ActiveGateway,
  { sessionId, messageId, body }: UnreadyRow,
): Promise<Quote[]> {
  const { address } = body.asker;
  if (address.platform === 'local') return [];
  try {
    const deadline = { timeoutMs: HISTORY_TIMEOUT_MS, signal };
    const quotes = await fewHistoriesAtOnce(() =>
      withDeadline(deadline, () => channel.history(address, messageId, HISTORY_MESSAGES)),
    );
    return quotes.map(({ author, text }) => ({ author, text: quotable(redact, text) }));
  } catch (err) {
    signal.throwIfAborted();
    log.warn({ err, sessionId }, "A thread's earlier messages could not be read, so it is answered without them");
    return [];
  }
}
