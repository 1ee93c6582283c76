import { pipeline } from 'node:stream/promises';
import type { Command } from 'commander';
import { z } from 'zod';
import { MESSENGERS } from '../../../libs/channels/messengers.js';
import { parseId } from '../../../libs/config/chat-ids.js';
import type { Config } from '../../../libs/config/config.js';
import { messageFor } from '../../../libs/config/fields.js';
import { OperatorError } from '../../../libs/core/errors.js';
import { botSender, webhookSender } from '../../../libs/core/principal.js';
import { erase, exportOf, isKnown, type Subject, sessionsOf } from '../../../libs/sessions/records/personal.js';
import { listSessions } from '../../../libs/store/browse.js';
import type { PersonId } from '../../../libs/store/personal.js';
import { countAnswersOf } from '../../../libs/store/personal-desk.js';
import type { Store } from '../../../libs/store/store.js';
import { withStore } from '../with-store.js';

const SUBJECT = "a session's id, a person as PLATFORM:USER_ID, a bot as PLATFORM:bot:ID, or webhook:NAME";

function personOf({ webhooks }: Config, typed: string): PersonId | undefined {
  const [, prefix = '', id = ''] = /^(\w+):\s*(.+)$/.exec(typed.trim()) ?? [];
  // A terminal's sessions are listed as local, and its decisions are signed cli.
  if (/^(local|cli)$/i.test(prefix)) return { platform: 'local', id };
  if (/^webhook$/i.test(prefix)) {
    const name = id.toLowerCase();
    const platform = webhooks[name]?.chat?.platform;
    if (!platform)
      throw new OperatorError(`The configuration has no webhook ${name}. Give the id of one of its sessions.`);
    return { platform, id: webhookSender(name).id };
  }
  const messenger = MESSENGERS.find(({ platform }) => platform === prefix.toLowerCase());
  if (!messenger) return undefined;
  const [, bot] = /^bot:(.+)$/i.exec(id) ?? [];
  if (bot) return { platform: messenger.platform, id: botSender({ id: bot.toUpperCase(), name: '' }).id };
  const { data, error } = z
    .string()
    .transform((each, context) => parseId(messenger, 'user', each, context))
    .safeParse(messenger.ids.user.pattern.test(id) ? id : id.toUpperCase());
  if (error) throw new OperatorError(`${JSON.stringify(typed)}: ${error.issues.map(messageFor).join(' ')}`);
  return { platform: messenger.platform, id: data };
}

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
    .description('erase it for good, with its files, memories, schedules, votes and verified answers')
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
