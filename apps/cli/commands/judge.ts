import { basename, join, resolve } from 'node:path';
import { type Command, InvalidArgumentError } from 'commander';
import { makeDataFolder } from '../../../libs/config/folders.js';
import { OperatorError } from '../../../libs/core/errors.js';
import { readCases } from '../../../libs/verify/eval/cases.js';
import { openEntrants } from '../../../libs/verify/eval/entrants.js';
import { evaluate } from '../../../libs/verify/eval/evaluate.js';
import { reportOf } from '../../../libs/verify/eval/report.js';
import { defaultFolder, isRun, openRun, readRun, repliesOf, runsFolder } from '../../../libs/verify/eval/run-folder.js';
import { listRuns } from '../../../libs/verify/eval/runs.js';
import { withBoot } from '../boot.js';
import { listingText, reportText } from '../judge/report-text.js';
import { inert, show } from '../output.js';

interface EvalOptions {
  judge?: string[];
  out?: string;
  concurrency: number;
  tolerance?: number;
  retryFailed?: boolean;
  json?: boolean;
}

function parseConcurrency(typed: string): number {
  if (/^\d+$/.test(typed) && Number(typed) >= 1 && Number(typed) <= 64) return Number(typed);
  throw new InvalidArgumentError('Write a whole number from 1 to 64.');
}

function parseTolerance(typed: string): number {
  if (typed.trim() !== '' && Number(typed) >= 0 && Number(typed) <= 0.1) return Number(typed);
  throw new InvalidArgumentError('Write a number from 0 to 0.1.');
}

/** One line that is rewritten at a terminal, and a line for each tenth of the run elsewhere. */
function progressPrinter(): (done: number, total: number) => void {
  let shownTenth = -1;
  return (done, total) => {
    const line = `${done} of ${total} calls done`;
    const tenth = Math.floor((done * 10) / total);
    if (process.stderr.isTTY) process.stderr.write(`\r${line}${done === total ? '\n' : ''}`);
    else if (tenth > shownTenth) console.error(line);
    shownTenth = tenth;
  };
}

const measure = (file: string, options: EvalOptions): Promise<void> =>
  withBoot({}, async ({ config, redact }) => {
    const { out, concurrency, tolerance = config.verify.tolerance, retryFailed = false } = options;
    const cases = await readCases(file, redact);
    const entrants = await openEntrants(options.judge ?? [], { ...config, verify: { ...config.verify, tolerance } });
    const judges = entrants.map(({ name, engine }) => ({ name, engine }));
    const plan = { source: basename(file), cases, judges, tolerance, timeoutMs: config.verify.timeoutMs };
    if (!out) await makeDataFolder(config.state.dataDir);
    const run = await openRun(out ? resolve(out) : defaultFolder(config.state.dataDir, plan), plan);
    console.error(inert(`${run.replies.length > 0 ? 'Resuming' : 'Starting'} the run in ${run.folder}`));
    await evaluate(run, { judges: entrants, concurrency, retryFailed, redact, onProgress: progressPrinter() });
    const report = reportOf(run);
    show(options, report, reportText);
    const silent = report.judges.find(({ accuracy }) => accuracy.of === 0);
    if (silent) {
      const hasReplied = [...repliesOf(run, silent.name).values()].some(({ raw }) => raw !== undefined);
      const remedy = hasReplied ? 'name a new folder with --out' : 'add --retry-failed';
      throw new OperatorError(`${silent.name} gave no usable verdict. Once the cause is fixed, ${remedy}.`);
    }
  });

/** A run named by its folder needs no config. */
async function folderOf(run: string | undefined): Promise<string> {
  if (run !== undefined && (isRun(run) || run !== basename(run))) return resolve(run);
  return withBoot({}, async ({ config: { state } }) => {
    if (run !== undefined) return join(runsFolder(state.dataDir), run);
    const { runs, problems } = await listRuns(state.dataDir);
    for (const problem of problems) console.error(inert(problem));
    if (!runs[0]) throw new OperatorError('No run is stored yet. Make one with `agate judge eval CASES.jsonl`.');
    return runs[0].folder;
  });
}

export function define(command: Command): Command {
  command
    .command('eval')
    .description('put the same labelled cases to each judge; the same command resumes an interrupted run')
    .argument('<cases>', 'a JSON Lines file of cases')
    .option(
      '--judge <name>',
      'jev, jev-first or provider/model; repeat it to compare (default: the configured judge)',
      (name: string, names: string[] = []) => [...names, name],
    )
    .option('--out <folder>', 'where to store the run (default: under judge-runs in the data folder)')
    .option('--concurrency <calls>', 'how many calls to make at once', parseConcurrency, 4)
    .option(
      '--tolerance <number>',
      "how far from 1 Jev's probabilities may sum (default: verify.tolerance)",
      parseTolerance,
    )
    .option('--retry-failed', 'repeat the calls that gave no reply')
    .option('--json', 'print JSON')
    .action(measure);
  command
    .command('report')
    .description("work out a run's figures again from its stored replies, with no model")
    .argument('[run]', "a run's name or folder (default: the newest)")
    .option('--json', 'print JSON')
    .action(async (run: string | undefined, options: { json?: boolean }) =>
      show(options, reportOf(await readRun(await folderOf(run))), reportText),
    );
  command
    .command('list')
    .description('list the stored runs')
    .option('--json', 'print JSON')
    .action((options: { json?: boolean }) =>
      withBoot({}, async ({ config }) => show(options, await listRuns(config.state.dataDir), listingText)),
    );
  return command.description('measure judges on labelled cases');
}
