import type { KnowledgeSource } from '../../../libs/config/config.js';
import { describePassage, type Passage } from '../../../libs/core/passage.js';
import { clip } from '../../../libs/core/text.js';
import type { Changes } from '../../../libs/knowledge/sync.js';
import type { SourceState } from '../../../libs/store/knowledge/sources.js';
import { table, when } from '../output.js';

/** A source as `--json` prints it. */
export interface SourceView extends SourceState {
  name: string;
  kind: KnowledgeSource['kind'];
  location: string;
  /** Those that search it. */
  agents: string[];
}

/** `changes` is missing if the source could not be read. */
export type SyncView = SourceView & { changes?: Changes };

const NO_SOURCES =
  'There are no sources. Add one to agate.yaml, as in "knowledge: { handbook: { path: ./handbook } }".';
const EXCERPT_CHARACTERS = 400;

export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;

export const unusedNote = (name: string): string => `No agent searches it. Add ${name} to agents.default.knowledge.`;

function troubles({ name, failure, documents, problems, agents }: SourceView): string[] {
  const kept = documents > 0 ? ' What was indexed before is still searched.' : '';
  return [
    ...(failure ? [`${name}: ${failure}${kept}`] : []),
    ...problems.map(({ document, message }) => `${name}: ${document}: ${message}`),
    ...(agents.length === 0 ? [`${name}: ${unusedNote(name)}`] : []),
  ];
}

function summary({ name, documents, passages, problems, changes }: SyncView): string[] {
  if (!changes) return [];
  const counts = Object.entries({ ...changes, 'not read': problems.length }).filter(([, count]) => count > 0);
  const detail = counts.map(([what, count]) => `${count} ${what}`).join(', ');
  return [`${name}: ${counted(documents, 'document')}, ${counted(passages, 'passage')}${detail && ` (${detail})`}.`];
}

export const syncText = (views: SyncView[]): string =>
  views.flatMap((view) => [...summary(view), ...troubles(view)]).join('\n') || NO_SOURCES;

export function listText(views: SourceView[]): string {
  if (views.length === 0) return NO_SOURCES;
  const rows = views.map(({ name, documents, passages, syncedAt, isSyncing, agents, location }) => [
    name,
    String(documents),
    String(passages),
    `${syncedAt ? when(syncedAt) : 'never'}${isSyncing ? ' (syncing)' : ''}`,
    agents.join(', '),
    location,
  ]);
  const listed = table([['SOURCE', 'DOCUMENTS', 'PASSAGES', 'SYNCED (UTC)', 'AGENTS', 'FROM'], ...rows]);
  return [listed, views.flatMap(troubles).join('\n')].filter(Boolean).join('\n\n');
}

export const foundText = (passages: Passage[]): string =>
  passages
    .map((passage, at) =>
      [
        `${at + 1}. ${describePassage(passage)} (${passage.source})`,
        ...(passage.url && passage.url !== passage.document ? [passage.url] : []),
        clip(passage.text.replace(/\s+/g, ' '), EXCERPT_CHARACTERS),
      ].join('\n   '),
    )
    .join('\n\n') || 'Nothing matches.';

/** Tells on standard error how far a sync has got: in one line on a terminal, and otherwise in a line now and then. */
export function progressOf(name: string): {
  onProgress(done: number, total: number): void;
  onWait(): void;
  end(): void;
} {
  const { stderr } = process;
  const everyMs = stderr.isTTY ? 100 : 2000;
  const clear = stderr.isTTY ? '\r\x1b[K' : '';
  let shownAt = performance.now();
  return {
    onProgress(done, total) {
      if (performance.now() - shownAt < everyMs) return;
      shownAt = performance.now();
      stderr.write(`${clear}${name}: ${done} of ${total} documents${stderr.isTTY ? '' : '\n'}`);
    },
    onWait: () => console.error(`${name}: Another process is syncing it, or was just now. Waiting for it.`),
    end: () => void stderr.write(clear),
  };
}
