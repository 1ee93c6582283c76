import { commandIn, describeStatus } from '../../../libs/admission/commands.js';
import { follow } from '../../../libs/admission/local/follow.js';
import type { Line, News, Opened, Wanted } from '../../../libs/admission/local/line.js';
import { OperatorError } from '../../../libs/core/errors.js';
import { withSourceList } from '../../../libs/core/passage.js';
import { clip } from '../../../libs/core/text.js';
import type { ToolStatus } from '../../../libs/store/records.js';
import { REJECTED, STOPPED } from '../../../libs/turns/notices.js';
import type { Boot } from '../boot.js';
import { ConnectionLost } from '../local/ipc.js';
import { linesFor } from '../local/lines.js';
import { inert } from '../output.js';
import { approverOn } from './approver.js';
import { saveFiles } from './files.js';
import { addToHistory } from './history.js';
import { renderMarkdown } from './markdown.js';
import { confirmOn, type Screen } from './screen.js';

export interface ChatOptions extends Omit<Wanted, 'entry'> {
  verify: boolean;
}

const HELP = `/stop    withdraws a held answer. Ctrl-C stops a turn that is running
/new     starts afresh, without the earlier conversation
/status  shows what is happening, and what has been spent
/why     explains the last outcome
/memory  lists, searches or deletes what the agent remembers
/exit    leaves, as do Ctrl-D and a second Ctrl-C
End a line with \\ to go on in the next. Pasted lines stay together.`;

const TOOL: Record<ToolStatus, string | undefined> = {
  ok: 'done',
  error: 'failed',
  denied: 'denied',
  invalid: 'refused for its arguments',
  uncertain: 'outcome unknown',
  waiting: undefined,
};

/** Reads messages and shows what comes of them, until the person leaves. */
export async function chat(boot: Boot, screen: Screen, { verify, ...wanted }: ChatOptions): Promise<void> {
  const { dataDir } = boot.config.state;
  const { paint } = screen;
  const note = (text: string): void => screen.print(paint('dim', inert(text)));
  const connect = linesFor(boot, process.stdin.isTTY ? confirmOn(screen) : undefined);

  let line: Line = await connect();
  boot.defer(() => line.close());
  const opened = await line.open({ ...wanted, entry: 'chat' });
  let approver = approverOn(screen, line);
  let hasSession = wanted.resume !== undefined;
  let busy = false;
  let hasLeft = false;
  let stopping: Promise<unknown> | undefined;

  async function greet({ mode, agent, earlier }: Opened): Promise<void> {
    const where = mode === 'IPC' ? 'through the running daemon' : 'in this process';
    note(`Agent ${agent}, ${where}. ${verify ? '' : 'Answers are NOT checked. '}/help lists the commands.`);
    for (const { from, text } of earlier) {
      if (from === 'person') note(`> ${clip(text, 500)}`);
      else screen.print(`${await renderMarkdown(text, paint)}\n`);
    }
  }

  async function tell(news: News): Promise<void> {
    if (news.type === 'tool') return void (TOOL[news.status] && note(`· ${news.tool}: ${TOOL[news.status]}`));
    const { outcome } = news;
    if (outcome.kind === 'stopped') screen.print(paint('yellow', STOPPED[outcome.reason]));
    if (outcome.kind === 'rejected') screen.print(paint('yellow', REJECTED));
    if (outcome.kind !== 'answered') return;
    screen.print(`\n${await renderMarkdown(withSourceList(outcome), paint)}\n`);
    for (const path of await saveFiles(line, dataDir, outcome.files)) note(`File: ${path}`);
  }

  async function watch(): Promise<void> {
    busy = true;
    const rest = await follow(line, {
      status: (status) => screen.status(paint('dim', `${inert(describeStatus(status))} `)),
      news: tell,
      async review(review) {
        stopping = undefined;
        if (await approver(review)) return true;
        // Ctrl-C has ended the question, and its /stop is about to withdraw the answer.
        return stopping !== undefined && Promise.resolve(stopping).then(() => true);
      },
    }).finally(() => {
      busy = false;
    });
    if (rest?.outcome.kind === 'held') {
      note(`Left open as review ${rest.outcome.reviewId}. Press Enter to decide it, or use \`agate review\`.`);
    }
  }

  async function take(text: string): Promise<void> {
    const command = commandIn(text);
    if (command?.name === 'help') return note(HELP);
    if (command && command.name !== 'ask') {
      const reply = await line.command(command.name, command.rest);
      if (reply) note(reply);
      if (command.name !== 'stop' && command.name !== 'new') return;
      if (command.name === 'new') approver = approverOn(screen, line);
    } else if (text.trim() !== '') {
      await line.send(command?.rest ?? text, { skipVerify: !verify });
      hasSession = true;
    }
    await watch();
  }

  async function reconnect(): Promise<void> {
    line = await connect();
    approver = approverOn(screen, line);
    const again = await line.open({
      entry: 'chat',
      agent: opened.agent,
      ...(hasSession && { resume: opened.sessionId }),
    });
    opened.sessionId = again.sessionId;
    await greet({ ...again, earlier: [] });
    await watch();
  }

  const complain = async (error: unknown): Promise<void> => {
    if (hasLeft) return;
    if (!(error instanceof OperatorError)) throw error;
    screen.print(paint('red', inert(error.message)));
    if (error instanceof ConnectionLost) await reconnect();
  };

  let warned = false;
  const left = new Promise<void>((leave) => {
    process.once('SIGHUP', () => leave()).once('SIGTERM', () => leave());
    screen.onInterrupt(() => {
      if (warned) return leave();
      warned = true;
      note(`${busy ? 'Stopping. ' : ''}Press Ctrl-C again to exit.`);
      if (busy) stopping = line.command('stop').catch(() => {}); // `watch` meets the same failure, and reports it.
    });
  });

  async function converse(): Promise<void> {
    if (hasSession) await watch().catch(complain);
    for (;;) {
      const text = await screen.read(paint('bold', '> '));
      if (text === undefined || /^\s*[!/](exit|quit)\s*$/i.test(text)) return;
      warned = false;
      if (process.stdin.isTTY && text.trim() !== '') await addToHistory(dataDir, boot.redact(text));
      await take(text).catch(complain);
    }
  }

  await greet(opened);
  await Promise.race([left, converse()]);
  hasLeft = true;
  if (hasSession) note(`To go on: agate chat --resume ${opened.sessionId}`);
}
