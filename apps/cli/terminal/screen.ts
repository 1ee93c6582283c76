import { clearScreenDown, createInterface, cursorTo, type Key, moveCursor } from 'node:readline';
import { type Paint, paintFor } from './paint.js';

const PASTE_MARKS_ON = '\x1b[?2004h';
const PASTE_MARKS_OFF = '\x1b[?2004l';
const MORE = '… ';
export const HISTORY_SIZE = 1000;

/** A terminal that is read all the time, so that typing ahead and Ctrl-C work while a turn runs. */
export interface Screen {
  paint: Paint;
  /** Writes above the line that is being typed. */
  print(text: string): void;
  /** Shows what is happening, until the next prompt. */
  status(text: string): void;
  /** The next message, even one that was typed ahead. Nothing at the end of input. */
  read(prompt: string): Promise<string | undefined>;
  /** Takes only what is typed after the question is shown. Nothing at the end of input, on Ctrl-C or on abort. */
  ask(question: string, signal?: AbortSignal): Promise<string | undefined>;
  /** Called on Ctrl-C. The line that was being typed is dropped. */
  onInterrupt(listener: () => void): void;
  close(): void;
}

/** `history` is newest first. */
export function openScreen(output: NodeJS.WriteStream, history: string[] = []): Screen {
  const input = process.stdin;
  const terminal = input.isTTY === true && output.isTTY === true;
  const editor = createInterface({ input, output, terminal, history, historySize: HISTORY_SIZE, prompt: '' });
  const typedAhead: string[] = [];
  let unfinished: string[] = [];
  let pasting = false;
  let afterPaste = '';
  let ended = false;
  let waiter: { isQuestion: boolean; settle(text?: string): void } | undefined;
  let interrupted = (): void => {};

  function prompt(text: string): void {
    if (ended) return;
    editor.setPrompt(text);
    editor.prompt(true);
  }

  function erase(): void {
    editor.write(null, { ctrl: true, name: 'e' });
    editor.write(null, { ctrl: true, name: 'u' });
  }

  function wait(text: string, isQuestion: boolean): Promise<string | undefined> {
    if (ended) return Promise.resolve(undefined);
    prompt(text);
    return new Promise((resolve) => {
      waiter = {
        isQuestion,
        settle(reply) {
          waiter = undefined;
          editor.setPrompt('');
          // Without Enter, the cursor is still on the prompt's line.
          if (reply === undefined) output.write('\n');
          resolve(reply);
        },
      };
    });
  }

  function interrupt(): void {
    unfinished = [];
    typedAhead.length = 0;
    if (terminal && !ended) erase();
    interrupted();
    if (waiter?.isQuestion) waiter.settle();
  }

  /** What follows the cursor is set aside, and comes back after the paste's last line. */
  function startPaste(): void {
    pasting = true;
    afterPaste += editor.line.slice(editor.cursor);
    if (afterPaste) editor.write(null, { ctrl: true, name: 'k' });
  }

  function endPaste(): void {
    pasting = false;
    if (afterPaste) editor.write(afterPaste);
    for (const _ of afterPaste) editor.write(null, { name: 'left' });
    afterPaste = '';
  }

  function onKey(_: unknown, key?: Key): void {
    if (ended) return;
    // Node turns this off for keys that arrive together, and then adds them at the end, wherever the cursor is.
    if (editor.cursor < editor.line.length) Object.assign(editor, { isCompletionEnabled: true });
    if (key?.name === 'paste-start') startPaste();
    if (key?.name === 'paste-end') endPaste();
  }

  editor.on('line', (line) => {
    if (pasting || (terminal && line.endsWith('\\'))) {
      unfinished.push(pasting ? line : line.slice(0, -1));
      return prompt(MORE);
    }
    const text = [...unfinished.splice(0), line].join('\n');
    if (waiter) waiter.settle(text);
    else typedAhead.push(text);
  });
  // Answers to questions are not worth recalling, and a recalled "y" would be a hazard.
  editor.on('history', (lines) => waiter?.isQuestion && lines[0]?.length === 1 && lines.shift());
  editor.on('SIGINT', interrupt);
  editor.on('error', () => editor.close());
  editor.on('close', () => {
    ended = true;
    waiter?.settle();
  });
  process.on('SIGINT', interrupt);
  input.prependListener('keypress', onKey);
  if (terminal) output.write(PASTE_MARKS_ON);

  return {
    paint: paintFor(output),
    print(text) {
      if (!terminal) return void output.write(`${text}\n`);
      const rows = ended ? 0 : editor.getCursorPos().rows;
      moveCursor(output, 0, -rows);
      cursorTo(output, 0);
      clearScreenDown(output);
      // The editor goes back up as many rows as its line took.
      output.write(`${text}\n${'\n'.repeat(rows)}`);
      prompt(editor.getPrompt());
    },
    status(text) {
      if (terminal && unfinished.length === 0 && editor.getPrompt() !== text) prompt(text);
    },
    read: async (text) => typedAhead.shift() ?? wait(text, false),
    async ask(question, signal) {
      if (signal?.aborted) return undefined;
      const draft = { lines: unfinished.splice(0), line: editor.line };
      if (terminal && !ended) erase();
      const giveUp = (): void => waiter?.settle();
      signal?.addEventListener('abort', giveUp);
      const reply = await wait(question, true);
      signal?.removeEventListener('abort', giveUp);
      if (terminal && !ended && reply !== undefined) {
        unfinished = draft.lines;
        editor.write(draft.line);
      }
      return reply;
    },
    onInterrupt(listener) {
      interrupted = listener;
    },
    close() {
      if (terminal) {
        cursorTo(output, 0);
        clearScreenDown(output);
        output.write(PASTE_MARKS_OFF);
      }
      process.off('SIGINT', interrupt);
      input.off('keypress', onKey);
      editor.close();
    },
  };
}

export const confirmOn =
  (screen: Screen) =>
  async (text: string, question: string): Promise<boolean> => {
    screen.print(text);
    return /^\s*y(es)?\s*$/i.test((await screen.ask(question)) ?? '');
  };
