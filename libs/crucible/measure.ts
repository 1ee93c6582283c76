import { join } from 'node:path';
import { messageOf } from '../core/errors.js';
import { TimeoutError, withDeadline } from '../core/time.js';
import type { Assay, Setup } from './assay.js';
import { withCheckout } from './bench.js';
import { runCommand } from './command.js';
import type { Contract } from './contract.js';
import { type Decision, decide, flawsOf, overruns } from './decide.js';
import { type ArmName, type Evidence, type Row, usageOf } from './evidence.js';
import { hashOf } from './input.js';
import type { TaskStub } from './pack.js';
import { type Comparison, saveJson, saveRecord } from './records.js';

/** How long a step that has been told to stop may take to clean up. */
const GRACE_MS = 10_000;
/** A shell's statuses for a command that it could not start. */
const NOT_STARTED = [126, 127];

/** Tells a person what is going on. */
export type Progress = (line: string) => void;

/** One comparison under way: a train attempt or a sealed test. */
export interface Experiment<Kind extends Comparison = Comparison> extends Setup {
  assay: Assay;
  record: Kind;
  folder: string;
  say: Progress;
}

export function evidenceOf(contract: Contract, record: Comparison, tasks: TaskStub[] = contract.tasks): Evidence {
  const { promotion, trials, budget } = contract;
  const { seconds, changedLines, vetoes } = record;
  const [baseline, candidate] = [record.baseline?.rows ?? [], record.candidate?.rows ?? []];
  const spent = { ...usageOf([...baseline, ...candidate]), seconds, changedLines: changedLines ?? 0 };
  const isCutShort = record.problem !== undefined;
  return {
    contract: hashOf(contract),
    promotion,
    trials,
    tasks,
    baseline,
    candidate,
    budget,
    spent,
    vetoes,
    isCutShort,
  };
}

/** Runs a step on what is left of the time budget. If it fails or is stopped, the record says why. */
export async function timed(
  { contract: { budget }, record }: Experiment,
  step: string,
  work: (signal: AbortSignal) => Promise<void>,
): Promise<void> {
  const startedAt = performance.now();
  const timeoutMs = Math.max(0, budget.seconds - record.seconds) * 1000;
  try {
    await withDeadline({ timeoutMs, graceMs: GRACE_MS }, work);
  } catch (error) {
    record.problem =
      error instanceof TimeoutError
        ? `The ${step} was stopped at the budget of ${budget.seconds} s.`
        : `The ${step} failed: ${messageOf(error)}`;
  }
  record.seconds += Math.round(performance.now() - startedAt) / 1000;
}

/** Measures one commit in a checkout of its own. */
export async function measureArm(experiment: Experiment, arm: ArmName, commit: string): Promise<Row[]> {
  const { bench, contract, pack, assay, record, folder, say } = experiment;
  const { budget, trials } = contract;
  const used = usageOf(record.baseline?.rows ?? []);
  const allowance = {
    calls: budget.calls - used.calls,
    tokens: budget.tokens - used.tokens,
    usd: budget.usd - used.usd,
  };
  const [hash, total] = [hashOf(contract), pack.tasks.length * trials];
  const quarter = Math.max(10, Math.ceil(total / 4));

  const rows: Row[] = [];
  function onRow(row: Row): void {
    rows.push({ ...row, contract: row.contract ?? hash });
    if (rows.length % quarter === 0 && rows.length < total) say(`${arm}: ${rows.length} of ${total} trials done`);
  }
  say(`measuring the ${arm} on ${total} trials`);
  const logFile = join(folder, `${arm}.log`);
  await timed(experiment, `${arm}'s assay`, (signal) =>
    withCheckout(bench, commit, (checkout) => assay.run({ checkout, allowance, logFile, signal, onRow })),
  );
  return [...rows];
}

async function checkVetoes(experiment: Experiment, commit: string, rows: Row[]): Promise<string[]> {
  const { bench, contract, folder } = experiment;
  const objections: string[] = [];
  for (const { name, command, env, failure } of contract.vetoes) {
    if (failure && rows.some(({ failures }) => failures?.includes(failure))) objections.push(name);
    if (!command || experiment.record.problem) continue;
    const logFile = join(folder, `veto-${name}.log`);
    await timed(experiment, `veto check ${name}`, async (signal) => {
      const status = await withCheckout(bench, commit, (cwd) => runCommand({ command, env }, { cwd, logFile, signal }));
      if (status === undefined || NOT_STARTED.includes(status)) throw new Error(`It did not run. See ${logFile}.`);
      if (status !== 0) objections.push(name);
    });
  }
  return objections;
}

/** Takes the steps that the record lacks, and decides. Once the evidence is flawed, nothing more is spent on it. */
export async function compare(experiment: Experiment, commits: Record<ArmName, string>): Promise<Decision> {
  const { contract, pack, record, folder } = experiment;
  const evidence = (): Evidence => evidenceOf(contract, record, pack.stubs);

  if (!record.baseline) {
    record.baseline = { commit: commits.baseline, rows: await measureArm(experiment, 'baseline', commits.baseline) };
    if (overruns(evidence()).length > 0) record.problem ??= 'The baseline alone went over the budget.';
    await saveRecord(folder, record);
  }
  if (!record.candidate && !record.problem && flawsOf(evidence(), ['baseline']).length === 0) {
    const rows = await measureArm(experiment, 'candidate', commits.candidate);
    record.candidate = { commit: commits.candidate, rows };
    await saveRecord(folder, record);
  }
  if (record.candidate && !record.vetoes && flawsOf(evidence()).length === 0) {
    record.vetoes = await checkVetoes(experiment, commits.candidate, record.candidate.rows);
    await saveRecord(folder, record);
  }
  await saveJson(join(folder, 'evidence.json'), evidence());
  return decide(evidence());
}
