import { type Command, InvalidArgumentError } from 'commander';
import { whole } from '../../../libs/config/fields.js';
import { DEFAULT_MARGIN } from '../../../libs/improve/search/gate.js';
import { MAX_DAYS } from '../../../libs/report/period.js';
import { addPlayOptions, parsedBy, repeated } from '../audit/options.js';
import { withBoot } from '../boot.js';
import type { ImproveOptions } from '../improve/improve.js';

function parseMargin(typed: string): number {
  if (typed.trim() !== '' && Number(typed) >= 0 && Number(typed) < 1) return Number(typed);
  throw new InvalidArgumentError('Write a number that is at least 0 and under 1, such as 0.1.');
}

/** The first signal ends the search, and what had been kept by then is still written. A second one kills. */
const improve = (options: ImproveOptions): Promise<void> =>
  withBoot({ logLevel: 'warn' }, async (boot) => {
    const stopping = new AbortController();
    const stop = (): void => stopping.abort();
    process.once('SIGINT', stop).once('SIGTERM', stop);
    // It loads the whole runtime, which --help does not need.
    const { runImprove } = await import('../improve/improve.js');
    process.exitCode = await runImprove(boot, options, stopping.signal);
  });

export function define(command: Command): Command {
  command
    .description("propose and test changes to an agent's instructions and skills, and write a patch")
    .option('--agent <name>', 'the agent to improve', 'default')
    .option('--days <count>', 'how far back to read reviews', parsedBy(whole(1, MAX_DAYS)), 90)
    .option('--dms', 'take cases from direct messages too')
    .option('--audit <run>', "the audit whose failures are cases (default: the agent's newest)")
    .option('--no-audit', 'take no cases from an audit')
    .option('--scenes <path>', 'your own scenes, as for `agate audit`; repeatable', repeated)
    .option('--no-shipped', 'leave out the scenes that come with Agate')
    .option('--attempts <count>', 'how many changes to ask for', parsedBy(whole(1, 30)), 3)
    .option('--margin <gain>', 'the gain in mean score that a change has to pass', parseMargin, DEFAULT_MARGIN)
    .option('--proposer <provider/model>', "writes the changes (default: the agent's model)");
  return addPlayOptions(command, { usd: 50, tokens: 25_000_000 })
    .option('--out <folder>', 'where to write the patch and the report (default: under improve in the data folder)')
    .option('--estimate', 'count the cases and say what it may cost, and call no model')
    .option('--json', 'print JSON')
    .action(improve);
}
