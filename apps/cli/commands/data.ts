import { pipeline } from 'node:stream/promises';
import type { Command } from 'commander';
import { OperatorError } from '../../../libs/core/errors.js';
import { erase, exportOf, type Subject, sessionsOf } from '../../../libs/sessions/records/personal.js';
import { listSessions } from '../../../libs/store/browse.js';
import type { Store } from '../../../libs/store/store.js';
import { withStore } from '../boot.js';

const SUBJECT = "a session's id, or a person as PLATFORM:USER_ID";

async function subjectOf(store: Store, typed: string): Promise<Subject> {
  const [, platform, id] = /^(slack|discord|telegram):(.+)$/i.exec(typed.trim()) ?? [];
  // A terminal's sessions are listed as local, and its decisions are signed cli.
  const [, account] = /^(?:local|cli):(.+)$/i.exec(typed.trim()) ?? [];
  if (account) return { platform: 'local', id: account };
  if (platform && id)
    return { platform: platform.toLowerCase(), id: /^slack$/i.test(platform) ? id.toUpperCase() : id };
  const [session] = await listSessions(store, 1, typed.trim().toLowerCase());
  if (session) return { sessionId: session.id };
  throw new OperatorError(`${JSON.stringify(typed)} is no session. Give ${SUBJECT}, such as slack:U0123ABCD.`);
}

export function define(command: Command): Command {
  command.description('export or erase what is stored about a session or a person');
  command
    .command('export')
    .argument('<subject>', SUBJECT)
    .description('print it all as JSON')
    .action((typed) =>
      withStore(async (store) =>
        pipeline(exportOf(store, await subjectOf(store, typed)), process.stdout, { end: false }),
      ),
    );
  command
    .command('erase')
    .argument('<subject>', SUBJECT)
    .description('erase it for good, with its files, memories and schedules')
    .option('-y, --yes', 'do it, rather than say what would go')
    .action((typed, { yes }) =>
      withStore(async (store, { config }) => {
        const subject = await subjectOf(store, typed);
        const sessions = await sessionsOf(store, subject);
        const what = `${sessions.length} session(s) whole, with what others wrote there, and the files, memories and schedules`;
        if (!yes) throw new OperatorError([`This would erase ${what}. Add --yes to do it.`, ...sessions].join('\n'));
        await erase(config, store, subject);
        console.log(`Erased ${what}.`);
      }),
    );
  return command;
}
