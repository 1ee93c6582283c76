import type { Command } from 'commander';
import { withBoot } from '../boot.js';
import { type ChatOptions, chat } from '../terminal/chat.js';
import { loadHistory } from '../terminal/history.js';
import { logAsText } from '../terminal/log.js';
import { openScreen } from '../terminal/screen.js';

function run(options: ChatOptions): Promise<void> {
  let print: (text: string) => void = console.error;
  return withBoot({ logLevel: 'warn', logTo: logAsText((text) => print(text)) }, async (boot) => {
    const screen = openScreen(process.stdout, await loadHistory(boot.config.state.dataDir));
    print = screen.print;
    try {
      await chat(boot, screen, options);
    } finally {
      screen.close();
      print = console.error;
    }
  });
}

export const define = (command: Command): Command =>
  command
    .description('talk to an agent in this terminal')
    .option('--agent <name>', 'the agent to talk to')
    .option('--resume [session]', 'go on with the latest chat, or with this session')
    .option('--no-verify', 'skip the judge for this run')
    .action(run);
