import type { Config } from '../../../libs/config/config.js';
import { type Finding, failed, ok, warning } from '../../../libs/core/finding.js';
import { silentLog } from '../../../libs/core/log.js';
import { TimeoutError, withDeadline } from '../../../libs/core/time.js';
import { agentsOf, locationOf, type NamedSource, sourcesOf } from '../../../libs/knowledge/scope.js';
import { UnreadableSource } from '../../../libs/knowledge/sources/listing.js';
import { findCluster } from '../../../libs/store/cluster/cluster.js';
import { reachDatabase } from '../../../libs/store/connection/reach.js';
import { type SourceState, sourceState } from '../../../libs/store/knowledge/sources.js';
import { when } from '../output.js';
import { counted, unusedNote } from '../views/knowledge.js';

const PROBE_SECONDS = 40;
const PROBLEMS_NAMED = 10;

/** What the last sync found, if the database is running and has the tables. Its own check says what is wrong with it. */
async function lastSync({ state }: Config, { id }: NamedSource): Promise<SourceState | undefined> {
  const url = state.databaseUrl ?? (await findCluster(state));
  if (url === undefined) return undefined;
  const store = (await import('../../../libs/store/store.js')).openStore((await reachDatabase(url)).url, silentLog);
  return sourceState(store, id).finally(store.close);
}

async function checkSource(config: Config, source: NamedSource): Promise<Finding[]> {
  const subject = `source ${source.name}`;
  const { probeSource } = await import('../../../libs/knowledge/probe.js');
  try {
    const [probe, state] = await Promise.all([
      withDeadline({ timeoutMs: PROBE_SECONDS * 1000 }, (signal) => probeSource(source, config, signal)),
      lastSync(config, source).catch(() => undefined),
    ]);
    const recalled = probe.tried < probe.documents ? (state?.problems ?? []) : [];
    const problems = [
      ...new Set([...probe.problems, ...recalled].map(({ document, message }) => `${document}: ${message}`)),
    ];
    const more = problems.length - PROBLEMS_NAMED;
    const found = `${counted(probe.documents, source.kind === 'folder' ? 'file' : 'page')} in ${locationOf(source)}`;
    const synced = state?.syncedAt ? `; last synced ${when(state.syncedAt)} UTC` : '';
    return [
      probe.documents > 0 ? ok(subject, found + synced) : warning(subject, `There are ${found}. Add documents to it.`),
      ...problems.slice(0, PROBLEMS_NAMED).map((problem) => warning(subject, problem)),
      ...(more > 0 ? [warning(subject, `${more} more cannot be read. \`agate knowledge sync\` names them all.`)] : []),
      ...(agentsOf(config, source).length === 0 ? [warning(subject, unusedNote(source.name))] : []),
    ];
  } catch (error) {
    if (error instanceof UnreadableSource) return [failed(subject, error.message)];
    if (!(error instanceof TimeoutError)) throw error;
    return [warning(subject, `It could not be checked in ${PROBE_SECONDS} seconds. Run \`agate knowledge sync\`.`)];
  }
}

export const checkKnowledge = async (config: Config): Promise<Finding[]> =>
  (await Promise.all(sourcesOf(config).map((source) => checkSource(config, source)))).flat();
