import type { Command } from 'commander';
import { OperatorError } from '../../../libs/core/errors.js';
import { bundleOf, bundleSchema } from '../../../libs/crucible/bundle.js';
import { decide } from '../../../libs/crucible/decide.js';
import { evidenceSchema } from '../../../libs/crucible/evidence.js';
import { findRepository } from '../../../libs/crucible/git.js';
import { readJson } from '../../../libs/crucible/input.js';
import { compareJudges } from '../../../libs/crucible/judges.js';
import { readPack } from '../../../libs/crucible/pack.js';
import { type Plan, readPlan } from '../../../libs/crucible/plan.js';
import { type Report, reportOn } from '../../../libs/crucible/report.js';
import { runSealed } from '../../../libs/crucible/sealed.js';
import { runCampaign, type Wiring } from '../../../libs/crucible/supervisor.js';
import { decisionText, judgesText, reportText, sealedText } from '../crucible/text.js';
import { inert, show } from '../output.js';

interface Output {
  json?: boolean;
}

const wiring: Wiring = {
  // It loads the whole runtime, which nothing else here needs.
  builtIn: async (setup) => (await import('../crucible/agate-assay.js')).openAgateAssay(setup),
  say: (line) => console.error(inert(line)),
};

const repeated = (value: string, earlier: string[] = []): string[] => [...earlier, value];

const reportOf = ({ repository, terms }: Plan): Promise<Report> => reportOn(repository, terms.name);

async function run(file: string, options: Output & { replay?: string[] }): Promise<void> {
  const plan = await readPlan(file);
  await runCampaign(options.replay ? { ...plan, producer: { kind: 'replay', commits: options.replay } } : plan, wiring);
  show(options, await reportOf(plan), reportText);
}

async function bundle(file: string): Promise<void> {
  const { contract, attempts } = await reportOf(await readPlan(file));
  console.log(JSON.stringify(bundleOf(contract, attempts), null, 2));
}

async function seal(bundleFile: string, packFile: string, options: Output & { repository: string }): Promise<void> {
  const [given, pack] = [await readJson(bundleSchema, bundleFile), await readPack(packFile)];
  show(options, await runSealed(await findRepository(options.repository), given, pack, wiring), sealedText);
}

async function judges(file: string, options: Output & { judge: string[]; commit?: string }): Promise<void> {
  const names = [...new Set(options.judge)];
  if (names.length < 2) throw new OperatorError('Name two or more different judges, each with --judge.');
  const compared = await compareJudges(await readPlan(file), { judges: names, revision: options.commit }, wiring);
  show(options, compared, judgesText);
}

export function define(command: Command): Command {
  const onCampaign = (name: string): Command => command.command(name).argument('<campaign>', 'the campaign file');
  onCampaign('run')
    .description('freeze the contract, then propose, measure and decide; the same command resumes')
    .option('--replay <commit>', "try this commit's change in place of the file's producer; repeatable", repeated)
    .option('--json', 'print JSON')
    .action(run);
  onCampaign('report')
    .description('show every attempt and sealed test')
    .option('--json', 'print JSON')
    .action(async (file: string, options: Output) => show(options, await reportOf(await readPlan(file)), reportText));
  onCampaign('bundle').description('print the train bundle of the search head, as JSON').action(bundle);
  command
    .command('seal')
    .description("test a bundle's head against the baseline, once, on new tasks")
    .argument('<bundle>', 'what `bundle` printed')
    .argument('<tasks>', 'a task pack, which this uses up')
    .option('--repository <folder>', "the campaign's repository", '.')
    .option('--json', 'print JSON')
    .action(seal);
  onCampaign('judges')
    .description('run one commit on the train tasks under each judge, with all else fixed')
    .requiredOption('--judge <name>', 'jev or provider/model; repeat it', repeated)
    .option('--commit <commit>', 'the commit to run (default: the baseline)')
    .option('--json', 'print JSON')
    .action(judges);
  command
    .command('decide')
    .description('work out a verdict from evidence, with no model, database or git')
    .argument('<evidence>', 'a JSON file')
    .option('--json', 'print JSON')
    .action(async (file: string, options: Output) =>
      show(options, decide(await readJson(evidenceSchema, file)), decisionText),
    );
  return command.description('change an agent on evidence, with no authority to release');
}
