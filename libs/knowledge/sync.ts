// Brings one source's index up to date, under its lease.
import type { Config } from '../config/config.js';
import { sha256 } from '../core/ids.js';
import type { Redact } from '../core/secrets.js';
import { type Reader, withReader } from '../documents/read.js';
import { UnreadableDocument } from '../documents/reading.js';
import { documentsIn, publish, type StoredDocument, segmentSizes } from '../store/knowledge/segments.js';
import { type Problem, recordFailure, type SourceLease, sourceState } from '../store/knowledge/sources.js';
import type { Store } from '../store/store.js';
import { mergeSegments } from './index/merge.js';
import { INDEX_VERSION } from './index/terms.js';
import { createIndexWriter } from './index/writer.js';
import { passagesOf } from './passages.js';
import type { NamedSource } from './scope.js';
import { listSource } from './sources/list.js';
import { type Content, type Entry, type Listing, type Loaded, UnreadableSource } from './sources/listing.js';
import { storable } from './storable.js';

export interface SyncServices {
  config: Config;
  store: Store;
  redact: Redact;
}

export interface SyncOptions {
  signal: AbortSignal;
  /** Also tries the files that could not be parsed and have not changed since. */
  retry?: boolean;
  onProgress?(done: number, total: number): void;
}

/** How many documents a sync found in each state. */
export interface Changes {
  added: number;
  changed: number;
  removed: number;
  unchanged: number;
}

const HASH_PREFIX = `${INDEX_VERSION}:`;

/** The newest version of each document, which a sync that was cut off may have staged, and the versions before it. */
async function storedVersions(
  store: Store,
  sourceId: string,
): Promise<{ newest: Map<string, StoredDocument>; older: StoredDocument[] }> {
  const newest = new Map<string, StoredDocument>();
  const older: StoredDocument[] = [];
  for (const { id } of await segmentSizes(store, sourceId)) {
    for (const document of await documentsIn(store, id)) {
      const before = newest.get(document.name);
      if (before) older.push(before);
      newest.set(document.name, document);
    }
  }
  return { newest, older };
}

/** Loads a few entries ahead of the one that is being indexed. */
async function* loadInOrder(
  { entries, atOnce }: Listing,
  stampOf: (name: string) => string,
): AsyncGenerator<[Entry, Loaded]> {
  const loading: Promise<[Entry, Loaded]>[] = [];
  for (const entry of entries) {
    const started = entry.load(stampOf(entry.name)).then((loaded): [Entry, Loaded] => [entry, loaded]);
    // Its failure is thrown when its turn comes.
    started.catch(() => {});
    const oldest = loading.push(started) >= atOnce ? loading.shift() : undefined;
    if (oldest) yield oldest;
  }
  yield* loading;
}

async function indexListing(
  { store, redact }: SyncServices,
  { source, lease, listing, reader }: { source: NamedSource; lease: SourceLease; listing: Listing; reader: Reader },
  { signal, retry, onProgress }: SyncOptions,
): Promise<Changes> {
  const { newest, older: dropped } = await storedVersions(store, source.id);
  const before = retry ? [] : (await sourceState(store, source.id)).problems;
  const unparsed = new Map(before.filter(({ stamp }) => stamp).map((problem) => [problem.document, problem]));
  const writer = createIndexWriter(store, lease);
  const changes: Changes = { added: 0, changed: 0, removed: 0, unchanged: 0 };
  const problems: Problem[] = [...listing.problems];
  const restamped: Pick<StoredDocument, 'id' | 'stamp'>[] = [];

  function stampOf(name: string): string {
    const known = newest.get(name);
    return unparsed.get(name)?.stamp ?? (known?.hash.startsWith(HASH_PREFIX) ? known.stamp : '');
  }

  function remove(known: StoredDocument): void {
    dropped.push(known);
    changes.removed++;
  }

  async function index(name: string, loaded: Content, known?: StoredDocument): Promise<void> {
    const { stamp } = loaded;
    const hash = HASH_PREFIX + sha256(loaded.data).slice(0, 32);
    if (known?.hash === hash) {
      if (known.stamp !== stamp) restamped.push({ id: known.id, stamp });
      changes.unchanged++;
      return;
    }
    try {
      await writer.add({ name, stamp, hash }, await passagesOf({ reader, redact, source }, name, loaded));
      if (known) dropped.push(known);
      changes[known ? 'changed' : 'added']++;
    } catch (error) {
      if (!(error instanceof UnreadableDocument)) throw error;
      problems.push({ document: name, message: redact(error.message), stamp });
    }
  }

  let done = 0;
  for await (const [{ name }, loaded] of loadInOrder(listing, stampOf)) {
    signal.throwIfAborted();
    const [known, problem] = [newest.get(name), unparsed.get(name)];
    newest.delete(name);
    if (loaded.is === 'read') await index(name, loaded, known);
    else if (loaded.is === 'unchanged' && problem) problems.push(problem);
    else if (loaded.is === 'unchanged') changes.unchanged++;
    else if (loaded.message) problems.push({ document: name, message: redact(loaded.message) });
    if (loaded.is === 'gone' && known) remove(known);
    onProgress?.(++done, listing.entries.length);
  }
  for (const known of newest.values()) if (!listing.mayStillHave(known.name)) remove(known);
  await writer.flush();
  await publish(store, lease, { dropped, restamped, problems });
  return changes;
}

/** Returns nothing if the source cannot be read at all. Its index then stays as it is, and its state says why. */
export async function syncSource(
  services: SyncServices,
  source: NamedSource,
  lease: SourceLease,
  options: SyncOptions,
): Promise<Changes | undefined> {
  const { config, store, redact } = services;
  const { signal } = options;
  try {
    const listing = await listSource(source, config, signal);
    const changes = await withReader(signal, (reader) =>
      indexListing(services, { source, lease, listing, reader }, options),
    );
    await mergeSegments(store, lease, signal);
    return changes;
  } catch (error) {
    if (!(error instanceof UnreadableSource) || signal.aborted) throw error;
    await recordFailure(store, lease, storable(redact(error.message)));
    return undefined;
  }
}
