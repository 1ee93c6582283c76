import type { Command } from 'commander';
import type { Config, ScheduleConfig } from '../../../libs/config/config.js';
import { messageFor } from '../../../libs/config/fields.js';
import { scheduleSchema } from '../../../libs/config/schedules-schema.js';
import { addressKey } from '../../../libs/core/address.js';
import { OperatorError } from '../../../libs/core/errors.js';
import { newId } from '../../../libs/core/ids.js';
import { clip } from '../../../libs/core/text.js';
import { operatorSchedule, SCHEDULE_ID_LENGTH } from '../../../libs/schedules/operator.js';
import { describeTiming, localTime, runAfter } from '../../../libs/schedules/time.js';
import {
  addSchedule,
  findSchedule,
  listSchedules,
  pauseSchedule,
  removeSchedule,
  resumeSchedule,
  type Schedule,
} from '../../../libs/store/schedules.js';
import type { Store } from '../../../libs/store/store.js';
import { catalog } from '../catalog.js';
import { show, table } from '../output.js';
import { showList, withStore, withStoreOrNew } from '../with-store.js';

/** A schedule as `--json` prints it. */
interface View extends Omit<Schedule, 'definition'>, Omit<Schedule['definition'], 'asker'> {
  chat: string;
  owner: { id: string; name: string };
}

const viewOf = ({ definition: { asker, ...definition }, ...schedule }: Schedule): View => ({
  ...schedule,
  ...definition,
  chat: addressKey(asker.address),
  owner: asker.person,
});

const nextOf = ({ paused, nextAt, zone }: View): string => (paused || !nextAt ? 'paused' : localTime(nextAt, zone));

function listed(views: View[]): string {
  if (views.length === 0) return 'There are no schedules.';
  const rows = views.map((view) => [
    view.id,
    describeTiming(view.timing),
    nextOf(view),
    view.chat,
    view.source === 'chat' ? view.owner.name : view.source,
    clip(view.prompt, 50),
  ]);
  return table([['ID', 'RUNS', 'NEXT', 'WHERE', 'FROM', 'TASK'], ...rows]);
}

async function scheduleOf(store: Store, id: string): Promise<Schedule & { nextAt: Date }> {
  const schedule = await findSchedule(store, id.trim().toLowerCase());
  if (schedule?.nextAt) return { ...schedule, nextAt: schedule.nextAt };
  throw new OperatorError(`There is no schedule ${JSON.stringify(id)} with a run left. See \`agate schedules list\`.`);
}

async function report(store: Store, options: { json?: boolean }, id: string): Promise<void> {
  show(options, viewOf(await scheduleOf(store, id)), (view) =>
    view.paused ? `Schedule ${id} is paused.` : `Schedule ${id} next runs ${nextOf(view)}.`,
  );
}

/** The options are the keys of a schedule in agate.yaml, and pass the same schema. */
async function parse({ agents }: Config, written: unknown): Promise<ScheduleConfig> {
  const { data, error } = await scheduleSchema(Object.keys(agents), catalog).safeParseAsync(written);
  if (data) return data;
  throw new OperatorError(error.issues.map((issue) => [...issue.path, messageFor(issue)].join(': ')).join('\n'));
}

export function define(command: Command): Command {
  command.description('list and manage work that starts by itself');
  const subcommand = (usage: string, description: string): Command =>
    command.command(usage).description(description).option('--json', 'print JSON');

  subcommand('list', 'list schedules, soonest first').action((options) =>
    showList(options, async (store) => (await listSchedules(store)).map(viewOf), listed),
  );
  subcommand('add <prompt>', 'add a schedule, with one of --at, --every and --cron')
    .requiredOption('--chat <chat>', 'where the answer goes, such as slack:C0123ABCD')
    .option('--at <time>', 'once: 09:00, or "2030-01-31 09:00"')
    .option('--every <interval>', 'such as 30m, 2h or 7d')
    .option('--cron <expression>', 'five fields, such as "0 9 * * 1-5"')
    .option('--zone <zone>', 'an IANA zone, in place of the configured timezone')
    .option('--agent <name>', 'the agent that runs it')
    .action((prompt, { json, ...options }) =>
      withStoreOrNew(async (store, { config, redact }) => {
        const written = await parse(config, { ...options, prompt: redact(prompt) });
        const schedule = operatorSchedule(config, 'cli', newId().slice(0, SCHEDULE_ID_LENGTH), written);
        if (!schedule.nextAt) {
          throw new OperatorError(
            `That time has passed. It is now ${localTime(new Date(), schedule.definition.zone)}.`,
          );
        }
        await addSchedule(store, schedule);
        await report(store, { json }, schedule.id);
        const { platform } = written.chat;
        // No refusal, since in a fleet only the gateways may have the tokens.
        if (!config.messengers[platform])
          console.error(`There is no ${platform} token here. The answers are posted only if a gateway has one.`);
      }),
    );
  subcommand('remove <id>', 'remove a schedule').action((id, options) =>
    withStore(async (store, { config }) => {
      const schedule = await scheduleOf(store, id);
      if (schedule.source === 'config') {
        throw new OperatorError(`${schedule.id} comes from ${config.file}. Remove it there and reload, or pause it.`);
      }
      await removeSchedule(store, schedule.id);
      show(options, viewOf(schedule), (view) => `Schedule ${view.id} is removed.`);
    }),
  );
  subcommand('pause <id>', 'keep a schedule from running').action((id, options) =>
    withStore(async (store) => {
      const schedule = await scheduleOf(store, id);
      await pauseSchedule(store, schedule.id);
      await report(store, options, schedule.id);
    }),
  );
  subcommand('resume <id>', 'let a paused schedule run again, from its next time on').action((id, options) =>
    withStore(async (store) => {
      const schedule = await scheduleOf(store, id);
      const { definition, nextAt } = schedule;
      const now = new Date();
      await resumeSchedule(store, schedule.id, nextAt > now ? nextAt : (runAfter(definition, nextAt, now) ?? nextAt));
      await report(store, options, schedule.id);
    }),
  );
  return command;
}
