import { appendFile } from 'node:fs/promises';
import { range } from 'd3-array';
import pLimit from 'p-limit';
import { derivedId } from '../../core/ids.js';
import type { Sample } from '../assay.js';
import type { Contract } from '../contract.js';
import { type Row, type Usage, usageOf } from '../evidence.js';
import { inOrder } from '../input.js';
import type { AgentTask } from './task.js';
import { runTrial, type Stage } from './trial.js';

const TRIALS_AT_ONCE = 4;

const isSpent = (used: Usage, allowance: Usage): boolean =>
  used.calls >= allowance.calls || used.tokens >= allowance.tokens || used.usd > allowance.usd;

/** Runs every trial, in an order drawn from the seed. None starts once the allowance is spent. */
export async function runPack(
  stage: Stage,
  tasks: readonly AgentTask[],
  { trials, seed }: Contract,
  { allowance, logFile, signal, onRow }: Sample,
): Promise<void> {
  const slots = tasks
    .flatMap((task) => range(trials).map((trial) => ({ task, trial, draw: derivedId(seed, task.id, trial) })))
    .sort((a, b) => inOrder(a.draw, b.draw));

  const rows: Row[] = [];
  let used = usageOf([]);
  await pLimit(TRIALS_AT_ONCE).map(slots, async ({ task, trial }) => {
    if (signal.aborted || isSpent(used, allowance)) return;
    const { result, transcript } = await runTrial(stage, task, signal);
    const row = { task: task.id, trial, ...result };
    rows.push(row);
    used = usageOf([{ usage: used }, row]);
    onRow(row);
    await appendFile(logFile, `${stage.runtime.redact(JSON.stringify({ ...row, ...transcript }))}\n`);
  });
  signal.throwIfAborted();
  if (rows.length < slots.length) throw new Error(`The budget ran out after ${rows.length} of ${slots.length} trials.`);
}
