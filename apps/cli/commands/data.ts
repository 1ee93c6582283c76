import { pipeline } from 'node:stream/promises';
import type { Command } from 'commander';
import type { Config } from '../../../libs/config/config.js';
import { OperatorError } from '../../../libs/core/errors.js';
import { erase, exportOf, isKnown, type Subject, sessionsOf } from '../../../libs/sessions/records/personal.js';
import { listSessions } from '../../../libs/store/browse.js';
import { countAnswersOf } from '../../../libs/store/personal-desk.js';
import type { Store } from '../../../libs/store/store.js';
import { personOf } from '../person.js';
import { withStore } from '../with-store.js';

const SUBJECT = "a session's id, a person as PLATFORM:USER_ID, a bot as PLATFORM:bot:ID, or webhook:NAME";

async function subjectOf(config: Config, store: Store, typed: string): Promise<Subject> {
  const person = personOf(config, typed);
  if (person) {
    if (await isKnown(config, store, person)) return person;
    throw new OperatorError(`Nothing is stored about ${person.platform}:${person.id}. Check the id.`);
  }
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
      withStore(async (store, { config }) =>
        pipeline(exportOf(store, await subjectOf(config, store, typed)), process.stdout, { end: false }),
      ),
    );
  command
    .command('erase')
    .argument('<subject>', SUBJECT)
    .description('erase it for good, with its files, memories, schedules, votes, sign-ins and verified answers')
    .option('-y, --yes', 'do it, rather than say what would go')
    .action((typed, { yes }) =>
      withStore(async (store, { config, log }) => {
        const subject = await subjectOf(config, store, typed);
        const sessions = await sessionsOf(store, subject);
        const answers = await countAnswersOf(store, sessions, 'platform' in subject ? subject : undefined);
        const what = `${sessions.length} session(s) whole, with what others wrote there, ${answers} verified answer(s), and the files, memories, schedules and votes`;
        if (!yes) throw new OperatorError([`This would erase ${what}. Add --yes to do it.`, ...sessions].join('\n'));
        await erase(config, store, log, subject);
        console.log(`Erased ${what}.`);
      }),
    );
  return command;
}
