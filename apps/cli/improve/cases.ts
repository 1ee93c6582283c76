import { messageOf, OperatorError } from '../../../libs/core/errors.js';
import { listRuns, type Run } from '../../../libs/improve/runs.js';
import type { Scene } from '../../../libs/improve/scene.js';
import type { Case } from '../../../libs/improve/search/case.js';
import { casesOfAudit, casesOfReviews, MAX_REVIEWS } from '../../../libs/improve/search/gather.js';
import type { CaseCounts } from '../../../libs/improve/search/report.js';
import { findCluster } from '../../../libs/store/cluster/cluster.js';
import { majorOf } from '../../../libs/store/cluster/layout.js';
import { listMistakes, type Mistake } from '../../../libs/store/mistakes.js';
import { openStore } from '../../../libs/store/store.js';
import { findRun } from '../audit/against.js';
import { type Boot, openDatabase, reachServer, withOwnCleanUps } from '../boot.js';

const DAY_MS = 86_400_000;

export interface CaseOptions {
  agent: string;
  days: number;
  dms?: boolean;
  /** A run's name or folder, or false for none. Without it, the agent's newest. */
  audit?: string | false;
}

/** A database that is running is not migrated. A private one that is not is started, as for any other command. */
async function liveDatabase(boot: Boot): Promise<string | undefined> {
  const { state } = boot.config;
  if (state.databaseUrl !== undefined) return reachServer(boot, state.databaseUrl);
  if (!(await majorOf(state.dataDir))) return undefined;
  return (await findCluster(state)) ?? (await openDatabase(boot, 'borrow')).url;
}

async function readMistakes(given: Boot, { agent, days }: CaseOptions): Promise<Mistake[]> {
  const boot = withOwnCleanUps(given);
  try {
    const url = await liveDatabase(boot);
    if (url === undefined) return [];
    const store = openStore(url, boot.log);
    boot.defer(store.close);
    const since = new Date(Date.now() - days * DAY_MS);
    return await listMistakes(store, { agent, since, limit: MAX_REVIEWS }).catch((error: unknown) => {
      const cause = messageOf(error).trim().split('\n').at(-1);
      throw new OperatorError(
        `The reviews cannot be read: ${cause} Check that this version of Agate has run on that database.`,
      );
    });
  } finally {
    await boot.close();
  }
}

async function auditOf(boot: Boot, { agent, audit }: CaseOptions): Promise<Run | undefined> {
  if (audit === false) return undefined;
  if (audit === undefined)
    return (await listRuns(boot.config.state.dataDir)).runs.find((run) => run.agent === agent && !run.commit);
  const run = await findRun(boot, audit);
  if (!run) throw new OperatorError(`--audit: There is no run "${audit}". See \`agate audit list\`.`);
  if (run.agent !== agent) throw new OperatorError(`--audit: That run is of the agent "${run.agent}", not "${agent}".`);
  return run;
}

export async function gatherCases(
  boot: Boot,
  options: CaseOptions,
  scenes: readonly Scene[],
): Promise<{ cases: Case[]; leftOut: CaseCounts['leftOut']; audit?: string }> {
  const run = await auditOf(boot, options);
  const audited = casesOfAudit(run?.results.values() ?? [], scenes);
  const reviewed = casesOfReviews(await readMistakes(boot, options), { dms: !!options.dms, redact: boot.redact });
  return {
    cases: [...reviewed.cases, ...audited.cases],
    leftOut: { ...reviewed.leftOut, unknownScene: audited.unknown },
    audit: run?.id,
  };
}
