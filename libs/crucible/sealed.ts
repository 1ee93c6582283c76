import { join } from 'node:path';
import { OperatorError } from '../core/errors.js';
import { withAssay } from './assay.js';
import { withBench } from './bench.js';
import { type Bundle, checkBundle } from './bundle.js';
import { compare } from './measure.js';
import { checkHidden, checkSize, type Pack, type TaskStub } from './pack.js';
import { nextNumber, readSealedTests, type SealedTest, saveRecord, sealedFolder, withLock } from './records.js';
import { markEligible } from './refs.js';
import type { Wiring } from './supervisor.js';

function sharing({ stubs }: Pack, others: readonly TaskStub[], key: keyof TaskStub): TaskStub | undefined {
  const taken = new Set(others.map((task) => task[key]));
  return stubs.find((task) => taken.has(task[key]));
}

/** Families count too: tasks of one family succeed and fail together, so a sibling of a train task is not new. */
function checkUnseen(pack: Pack, train: readonly TaskStub[], earlier: readonly SealedTest[]): void {
  for (const key of ['id', 'hash', 'family'] as const) {
    const task = sharing(pack, train, key);
    const what = key === 'hash' ? 'content' : key;
    if (task) throw new OperatorError(`${pack.file} is not disjoint from train: "${task.id}" shares its ${what}.`);
  }
  for (const { number, name, tasks, outcome = 'cut off' } of earlier) {
    const task = sharing(pack, tasks, 'hash');
    if (!task) continue;
    throw new OperatorError(
      `${pack.file} is used up: "${task.id}" was in sealed test ${number} (${name}, ${outcome}). ` +
        'A sealed task runs once, and nothing is retried. Write a new pack.',
    );
  }
}

/** Compares a bundle's head with the contract's baseline, once, on tasks that the search has never met. */
export function runSealed(repository: string, bundle: Bundle, pack: Pack, wiring: Wiring): Promise<SealedTest> {
  const { contract, contractHash } = bundle;
  const { name } = contract;
  return withLock(sealedFolder(repository), async () => {
    const commit = await checkBundle(repository, bundle);
    const earlier = await readSealedTests(repository);
    checkUnseen(pack, contract.tasks, earlier);
    checkSize(pack, contract.promotion);
    await checkHidden(pack, repository, commit);

    const number = nextNumber(earlier);
    const folder = join(sealedFolder(repository), String(number));
    const say = (line: string): void => wiring.say(`Sealed test ${number}: ${line}`);
    const about = { number, name, contract: contractHash, commit, tasks: pack.stubs };
    const record: SealedTest = { ...about, seconds: 0, releaseAuthority: 'none' };

    const decision = await withBench(repository, '.sealed', (bench) =>
      withAssay({ bench, contract, pack }, wiring.builtIn, async (assay) => {
        // From here on the pack is spent, whatever becomes of this process.
        await saveRecord(folder, record);
        const commits = { baseline: contract.baseline.commit, candidate: commit };
        return compare({ bench, contract, pack, assay, record, folder, say }, commits);
      }),
    );
    record.decision = decision;
    record.outcome = decision.verdict === 'KEEP' ? 'ELIGIBLE' : 'INELIGIBLE';
    await saveRecord(folder, record);
    if (record.outcome === 'ELIGIBLE') await markEligible(repository, name, commit);
    return record;
  });
}
