import type { Config } from '../config/config.js';
import { withReader } from '../documents/read.js';
import { UnreadableDocument } from '../documents/reading.js';
import type { Problem } from '../store/knowledge/sources.js';
import { passagesOf } from './passages.js';
import type { NamedSource } from './scope.js';
import { listSource } from './sources/list.js';

const SAMPLE_MS = 3000;
const SAMPLE_PAGES = 3;

export interface Probe {
  documents: number;
  /** How many of them were read. */
  tried: number;
  problems: Problem[];
}

/** Lists a source and reads its first documents, but stores nothing. Throws an `UnreadableSource` as a sync would. */
export async function probeSource(source: NamedSource, config: Config, signal: AbortSignal): Promise<Probe> {
  const { entries, problems } = await listSource(source, config, signal);
  const until = performance.now() + SAMPLE_MS;
  let tried = 0;
  await withReader(signal, async (reader) => {
    for (const { name, load } of source.kind === 'sitemap' ? entries.slice(0, SAMPLE_PAGES) : entries) {
      if (performance.now() > until) return;
      tried++;
      const loaded = await load('');
      if ('message' in loaded && loaded.message) problems.push({ document: name, message: loaded.message });
      if (loaded.is !== 'read') continue;
      await passagesOf({ reader, redact: (text) => text, source }, name, loaded).catch((error: unknown) => {
        if (!(error instanceof UnreadableDocument)) throw error;
        problems.push({ document: name, message: error.message });
      });
    }
  });
  return { documents: entries.length, tried, problems };
}
