import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { type Bench, discard } from './bench.js';
import { type Command, runToSuccess } from './command.js';
import type { Contract } from './contract.js';
import { type Row, rowSchema, type Usage } from './evidence.js';
import { hashOf, readJsonLines } from './input.js';
import type { Pack } from './pack.js';

/** One arm to measure. It is not told which arm it is. */
export interface Sample {
  checkout: string;
  /** What is left of the budget. */
  allowance: Usage;
  /** For the operator alone. */
  logFile: string;
  signal: AbortSignal;
  onRow(row: Row): void;
}

export interface Assay {
  /** Reports a row for each trial of each task. Rows that came before a rejection are kept. */
  run(sample: Sample): Promise<void>;
  close(): Promise<void>;
}

export interface Setup {
  bench: Bench;
  contract: Contract;
  pack: Pack;
}

/** Rejects, before anything is frozen or used up, if the assay could not run these tasks. */
export type OpenAssay = (setup: Setup) => Promise<Assay>;

const commandAssay = (command: Command, { bench, contract, pack }: Setup): Assay => ({
  async run({ checkout, allowance, logFile, signal, onRow }) {
    const folder = await bench.folder();
    const variables = { CRUCIBLE_REQUEST: join(folder, 'request.json'), CRUCIBLE_ROWS: `${logFile}.rows.jsonl` };
    const { trials, seed, models } = contract;
    const request = { contract: hashOf(contract), tasks: pack.tasks, trials, seed, models, allowance };
    try {
      await writeFile(variables.CRUCIBLE_REQUEST, JSON.stringify(request));
      await writeFile(variables.CRUCIBLE_ROWS, '');
      await runToSuccess(command, { cwd: checkout, variables, logFile, signal });
      for (const row of await readJsonLines(rowSchema, variables.CRUCIBLE_ROWS)) onRow(row);
    } finally {
      await discard(folder);
    }
  },
  close: async () => {},
});

/** Runs `work` with the contract's assay. The built-in one needs the apps, so it is passed in. */
export async function withAssay<T>(setup: Setup, builtIn: OpenAssay, work: (assay: Assay) => Promise<T>): Promise<T> {
  const terms = setup.contract.assay;
  const assay = terms.kind === 'command' ? commandAssay(terms, setup) : await builtIn(setup);
  try {
    return await work(assay);
  } finally {
    await assay.close();
  }
}
