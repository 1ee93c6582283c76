import { join } from 'node:path';
import { OperatorError } from '../core/errors.js';
import { clip } from '../core/text.js';
import { type OpenAssay, withAssay } from './assay.js';
import { withBench } from './bench.js';
import { type Contract, contractSchema } from './contract.js';
import { type Decision, unmeasured } from './decide.js';
import { feedbackFor } from './feedback.js';
import { git, lookUp, short } from './git.js';
import { hashOf } from './input.js';
import { compare, type Experiment, type Progress, timed } from './measure.js';
import { contractOf, type Plan } from './plan.js';
import { preflight } from './preflight.js';
import { type Producer, type Proposal, producerOf } from './producers.js';
import {
  type Attempt,
  attemptsFolder,
  campaignFolder,
  nextNumber,
  readAttempts,
  readContract,
  saveContract,
  saveRecord,
  withLock,
} from './records.js';
import { checkHead, keepCandidate, moveHead, receiptFor, searchRef, startSearch } from './refs.js';

export interface Wiring {
  builtIn: OpenAssay;
  say: Progress;
}

type Campaign = Omit<Experiment, 'record' | 'folder'>;

export const headOf = (contract: Contract, attempts: readonly Attempt[]): string =>
  attempts.findLast(({ receipt }) => receipt)?.receipt?.to ?? contract.baseline.commit;

/** Freezes the contract, or checks it against the frozen one, and runs attempts until the producer has no more. */
export function runCampaign(plan: Plan, { builtIn, say }: Wiring): Promise<void> {
  const { repository } = plan;
  const { name } = plan.terms;
  return withLock(campaignFolder(repository, name), async () => {
    const frozen = await readContract(repository, name);
    const { contract, pack } = await contractOf(plan, frozen);
    if (frozen) checkUnchanged(frozen, contract);
    const producer = await producerOf(plan, headOf(contract, await readAttempts(repository, name)));

    await withBench(repository, name, (bench) =>
      withAssay({ bench, contract, pack }, builtIn, async (assay) => {
        if (!frozen) await saveContract(repository, contract);
        say(`${frozen ? 'Resuming' : 'Froze'} ${name}, contract ${short(hashOf(contract))}`);
        await search({ bench, contract, pack, assay, say }, producer);
      }),
    );
  });
}

function checkUnchanged(frozen: Contract, now: Contract): void {
  const changed = contractSchema.keyof().options.filter((key) => hashOf([frozen[key]]) !== hashOf([now[key]]));
  if (changed.length === 0) return;
  throw new OperatorError(
    `The contract of ${frozen.name} is frozen, and this differs from it: ${changed.join(', ')}. ` +
      'Undo the change, or give the campaign a new name.',
  );
}

async function search(campaign: Campaign, producer: Producer): Promise<void> {
  const { contract } = campaign;
  const { repository } = campaign.bench;
  const attempts = await readAttempts(repository, contract.name);
  if (attempts.length === 0 && !(await lookUp(repository, searchRef(contract.name)))) {
    await startSearch(repository, contract);
  }
  const experimentOn = (record: Attempt): Experiment<Attempt> => ({
    ...campaign,
    record,
    folder: join(attemptsFolder(repository, contract.name), String(record.number)),
    say: (line) => campaign.say(`Attempt ${record.number}: ${line}`),
  });

  // An attempt that was cut off before it had a candidate starts over. Any other is taken up where it was.
  const last = attempts.at(-1);
  if (last?.commit) await finish(experimentOn(last), last.commit);
  else if (last && !last.decision) attempts.pop();

  for (let proposal = producer(attempts); proposal; proposal = producer(attempts)) {
    const head = headOf(contract, attempts);
    await checkHead(repository, contract.name, head);
    const experiment = experimentOn({ number: nextNumber(attempts), head, replayOf: proposal.replayOf, seconds: 0 });
    const commit = await propose(experiment, proposal, attempts);
    if (commit) await finish(experiment, commit);
    else await conclude(experiment, unmeasured('INVALID', ['producer_failed']));
    attempts.push(experiment.record);
  }
}

async function propose(
  experiment: Experiment<Attempt>,
  proposal: Proposal,
  earlier: readonly Attempt[],
): Promise<string | undefined> {
  const { bench, contract, record, folder, say } = experiment;
  say('proposing');
  await saveRecord(folder, record);
  const feedback = feedbackFor(contract, record, earlier);
  await timed(experiment, 'producer', async (signal) => {
    const logFile = join(folder, 'producer.log');
    const commit = await proposal.make({ bench, head: record.head, feedback, logFile, signal });
    await keepCandidate(bench.repository, contract.name, record.number, commit);
    const subject = await git(bench.repository, ['log', '-1', '--no-show-signature', '--format=%s', commit]);
    Object.assign(record, { commit, subject: clip(subject, 100) });
  });
  if (record.commit) await saveRecord(folder, record);
  return record.commit;
}

/** Preflight, evaluate, decide, record. What the record already holds is not done again. */
async function finish(experiment: Experiment<Attempt>, commit: string): Promise<void> {
  const { bench, contract, record, folder, say } = experiment;
  if (!record.decision) await conclude(experiment, await evaluate(experiment, commit));
  if (record.decision?.verdict !== 'KEEP' || record.receipt) return;
  const receipt = receiptFor(contract, record, commit);
  await moveHead(bench.repository, contract.name, receipt);
  record.receipt = receipt;
  await saveRecord(folder, record);
  say(`${receipt.ref} moved to ${short(commit)}`);
}

async function evaluate(experiment: Experiment<Attempt>, commit: string): Promise<Decision> {
  const { bench, contract, record } = experiment;
  const { refusals, changedLines } = await preflight(bench.repository, contract, record.head, commit);
  record.changedLines = changedLines;
  if (refusals.length === 0) return compare(experiment, { baseline: record.head, candidate: commit });
  const listed = refusals.map(({ code, path }) => (path ? `${code} (${path})` : code)).join(', ');
  record.problem = `Preflight refused it: ${clip(listed, 1000)}.`;
  return unmeasured('REJECT', [...new Set(refusals.map(({ code }) => code))]);
}

async function conclude({ record, folder, say }: Experiment<Attempt>, decision: Decision): Promise<void> {
  record.decision = decision;
  await saveRecord(folder, record);
  say([decision.verdict, decision.reasons.join(', ')].join(' ').trim());
}
