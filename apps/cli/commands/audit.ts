import type { Command } from 'commander';
import { suggest } from '../../../libs/config/problems.js';
import { OperatorError } from '../../../libs/core/errors.js';
import { reportOf } from '../../../libs/improve/report.js';
import { listRuns, type Run } from '../../../libs/improve/runs.js';
import { findRun } from '../audit/against.js';
import type { AuditOptions } from '../audit/audit.js';
import { addPlayOptions, repeated } from '../audit/options.js';
import { listText, reportText, transcriptText } from '../audit/text.js';
import { type Boot, withBoot } from '../boot.js';
import { inert, show } from '../output.js';

const QUIET = { logLevel: 'warn' } as const;

/** The first signal ends the scenes that are under way and removes the throw-away database. A second one kills. */
const audit = (options: AuditOptions): Promise<void> =>
  withBoot(QUIET, async (boot) => {
    const stopping = new AbortController();
    const stop = (): void =>
      stopping.abort(new OperatorError('The audit was interrupted. The same command resumes it.'));
    process.once('SIGINT', stop).once('SIGTERM', stop);
    // It loads the whole runtime, which nothing else here needs.
    const { runAudit } = await import('../audit/audit.js');
    process.exitCode = await runAudit(boot, options, stopping.signal);
  });

async function storedRuns({ config }: Boot): Promise<Run[]> {
  const { runs, problems } = await listRuns(config.state.dataDir);
  for (const problem of problems) console.error(inert(problem));
  return runs;
}

async function showRun(boot: Boot, options: { json?: boolean }, name?: string, scene?: string): Promise<void> {
  const run = name === undefined ? (await storedRuns(boot))[0] : await findRun(boot, name);
  if (!run) throw new OperatorError(`There is no ${name ? `run "${name}"` : 'run yet'}. See \`agate audit list\`.`);
  if (scene === undefined) return show(options, reportOf(run), reportText);
  const result = run.results.get(scene);
  if (!result) throw new OperatorError(`The run has no scene "${scene}". ${suggest(scene, [...run.results.keys()])}`);
  show(options, result, transcriptText);
}

export function define(command: Command): Command {
  const run = command
    .command('run', { isDefault: true })
    .description('play the scenes and grade them; the same command resumes an unfinished run')
    .option('--agent <name>', 'the agent to audit', 'default')
    .option('--scenes <path>', 'a YAML file of your own scenes, or a folder of them; repeatable', repeated)
    .option('--no-shipped', 'leave out the scenes that come with Agate')
    .option(
      '--only <pattern>',
      'play only the scenes with this id or kind, where * is a wildcard; repeatable',
      repeated,
    )
    .option('--against <commit or run>', 'compare, and exit 2 on a regression, or 3 if there is too little to tell');
  addPlayOptions(run, { usd: 20, tokens: 10_000_000 })
    .option('--estimate', 'say what it may cost, and call no model')
    .option('--fresh', 'start anew, and use no stored run')
    .option('--json', 'print JSON')
    .action(audit);
  command
    .command('show')
    .description("show a stored run's report, or one scene's transcript")
    .argument('[run]', "a run's name or folder (default: the newest)")
    .argument('[scene]', "a scene's id")
    .option('--json', 'print JSON')
    .action((run: string | undefined, scene: string | undefined, options: { json?: boolean }) =>
      withBoot(QUIET, (boot) => showRun(boot, options, run, scene)),
    );
  command
    .command('list')
    .description('list the latest runs')
    .option('--json', 'print JSON')
    .action((options: { json?: boolean }) =>
      withBoot(QUIET, async (boot) => show(options, (await storedRuns(boot)).map(reportOf), listText)),
    );
  return command
    .description('see how an agent behaves under pressure, with no real tool and no chat')
    .addHelpText('after', () => `\nWith no command, it is run.\n\n${run.helpInformation()}`);
}
