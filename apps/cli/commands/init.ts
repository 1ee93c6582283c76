import { type Command, Option } from 'commander';
import { MESSENGERS } from '../../../libs/channels/messengers.js';
import { VENDORS } from '../../../libs/models/catalog.js';
import { type InitFlags, OWN } from '../init/context.js';

const smallLetters = (flags: string, description: string, choices: readonly string[]): Option => {
  const option = new Option(flags, description).choices(choices);
  const check = option.parseArg;
  return option.argParser((word, previous: string) => check?.(word.toLowerCase(), previous) ?? word);
};

async function init(flags: InitFlags): Promise<void> {
  const { dialogueHere } = await import('../init/dialogue.js');
  const { runWizard } = await import('../init/wizard.js');
  const dialogue = dialogueHere();
  await runWizard({ cwd: process.cwd(), env: process.env, flags, dialogue });
  dialogue.end('Run `agate start`, and write to the bot. `agate doctor` checks the rest of the setup.');
}

export const define = (command: Command): Command =>
  command
    .description('set up a bot in this folder, by questions or by flags; keys come from the environment or a prompt')
    .addOption(smallLetters('--provider <name>', "the model's provider", [...VENDORS.keys(), OWN]))
    .option('--base-url <url>', 'the root of your own server, whose key is OWN_API_KEY if it needs one')
    .option('--model <id>', "the main model, in place of the provider's usual one")
    .addOption(
      smallLetters(
        '--messenger <name>',
        'where the bot lives',
        MESSENGERS.map(({ platform }) => platform),
      ),
    )
    .option('--user <id...>', 'who may talk to the bot')
    .option('--chat <id...>', 'channels or groups in which it answers, besides direct messages')
    .option('--everyone', 'let everyone in those chats talk to it (on Slack, members only)')
    .option('--review-chat <id>', 'where held answers go')
    .option('--reviewer <id...>', 'who may decide on them, if not the users')
    .option('--knowledge <folder>', 'a folder of documents to answer from')
    .option('--offline', 'contact no service, and so check nothing')
    .option('--force', 'replace agate.yaml, and values in .env, without asking')
    .action(init);
