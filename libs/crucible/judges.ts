import { join } from 'node:path';
import { OperatorError } from '../core/errors.js';
import { withAssay } from './assay.js';
import { withBench } from './bench.js';
import { termsSchema } from './contract.js';
import { findCommit } from './git.js';
import { check } from './input.js';
import { measureArm } from './measure.js';
import { contractOf, type Plan } from './plan.js';
import { type Comparison, campaignFolder, readContract, saveRecord, withLock } from './records.js';
import { type Tally, tally } from './report.js';
import type { Wiring } from './supervisor.js';

export interface JudgeComparison {
  commit: string;
  judges: (Tally & { judge: string; problem?: string })[];
}

/**
 * Runs one commit on the train pack under each judge, with the same tasks, seed, other models and budget. It decides
 * nothing and moves no ref. The commit is the baseline, unless a `revision` is given.
 */
export async function compareJudges(
  plan: Plan,
  { judges, revision }: { judges: string[]; revision?: string },
  { builtIn, say }: Wiring,
): Promise<JudgeComparison> {
  const { repository } = plan;
  const { name } = plan.terms;
  const { contract: base, pack } = await contractOf(plan, await readContract(repository, name));
  const commit = revision === undefined ? base.baseline.commit : await findCommit(plan.workTree, revision);
  if (!commit) throw new OperatorError(`${plan.workTree} has no commit "${revision}".`);
  const entrants = judges.map((judge) => {
    const models = check(termsSchema.shape.models, { ...base.models, judge }, `--judge ${judge}`);
    return { judge, contract: { ...base, models } };
  });

  const home = join(campaignFolder(repository, name), 'judges');
  return withLock(home, () =>
    withBench(repository, `${name}/judges`, async (bench) => {
      const results: JudgeComparison['judges'] = [];
      for (const { judge, contract } of entrants) {
        const record: Comparison = { seconds: 0 };
        const folder = join(home, encodeURIComponent(judge));
        await saveRecord(folder, record);
        const setup = { bench, contract, pack };
        const rows = await withAssay(setup, builtIn, (assay) =>
          measureArm({ ...setup, assay, record, folder, say: (line) => say(`${judge}: ${line}`) }, 'baseline', commit),
        );
        await saveRecord(folder, { ...record, baseline: { commit, rows } });
        results.push({ judge, ...tally(rows), problem: record.problem });
      }
      return { commit, judges: results };
    }),
  );
}
