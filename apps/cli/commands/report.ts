import { type Command, InvalidArgumentError, Option } from 'commander';
import { chatOf, namesOf } from '../../../libs/config/bindings.js';
import type { Config } from '../../../libs/config/config.js';
import { OperatorError } from '../../../libs/core/errors.js';
import { DEFAULT_DAYS, STEPS } from '../../../libs/report/period.js';
import { DEFAULT_LISTED, makeReport, type ReportRequest } from '../../../libs/report/report.js';
import { OTHER_ROWS } from '../../../libs/store/console/report.js';
import { isEmpty } from '../../console/views/report-wording.js';
import { show } from '../output.js';
import { reportText } from '../views/report.js';
import { withStore } from '../with-store.js';

const MAX_LISTED = 1000;

function listed(text: string): number {
  if (/^\d+$/.test(text) && Number(text) <= MAX_LISTED) return Number(text);
  throw new InvalidArgumentError(`Give a whole number from 0 to ${MAX_LISTED}.`);
}

function requireNames({ bindings, agents }: Config, { binding, agent }: ReportRequest): void {
  const known: [string, string | undefined, string[]][] = [
    ['binding', binding, [...new Set([...bindings.map(chatOf), ...namesOf(bindings)]), ...OTHER_ROWS]],
    ['agent', agent, Object.keys(agents)],
  ];
  for (const [kind, name, names] of known) {
    if (name === undefined || names.includes(name)) continue;
    throw new OperatorError(`There is no ${kind} ${JSON.stringify(name)}. Give one of: ${names.join(', ')}.`);
  }
}

export function define(command: Command): Command {
  return command
    .description('show what was asked and answered, what was cited, and what the sources lack')
    .option('--days <count>', `how many days, with the last one (default: ${DEFAULT_DAYS})`, Number)
    .option('--since <date>', 'the first day, as in 2030-01-31')
    .option('--until <date>', 'the last day (default: today)')
    .addOption(
      new Option('--by <step>', "what a row covers, which otherwise follows from the period's length").choices(STEPS),
    )
    .option('--binding <chat>', "only this binding's turns, as in slack:C0123ABCD")
    .option('--agent <name>', "only this agent's turns")
    .option('-n, --limit <count>', 'how many sources and questions to list', listed, DEFAULT_LISTED)
    .option('--json', 'print JSON')
    .action((options: ReportRequest & { json?: boolean }) =>
      withStore(async (store, { config }) => {
        const report = await makeReport({ store, config }, 'all', options);
        // An agent that has left the config can still be reported on.
        if (isEmpty(report)) requireNames(config, options);
        show(options, report, reportText);
      }),
    );
}
