import * as clack from '@clack/prompts';
import type { GuideOutput } from '../../../libs/channels/definition.js';
import { OperatorError } from '../../../libs/core/errors.js';
import type { Finding } from '../../../libs/core/finding.js';
import { inert } from '../output.js';

export const CANCELLED = 'Cancelled. No file was written.';

export interface Choice<Value extends string> {
  value: Value;
  label: string;
}

/** How the wizard talks. Without a terminal nothing can be asked: a question fails, saying what to pass `instead`. */
export interface Dialogue extends GuideOutput {
  canAsk: boolean;
  choose<Value extends string>(question: string, choices: Choice<Value>[], instead: string): Promise<Value>;
  secret(question: string, instead: string): Promise<string>;
  /** The answer may be empty, and without a terminal it is. */
  optional(question: string): Promise<string>;
  /** Without a terminal the answer is no. */
  confirm(question: string, usual: boolean): Promise<boolean>;
  report(finding: Finding): void;
  end(text: string): void;
}

async function answerTo<T>(prompt: Promise<T | typeof clack.CANCEL_SYMBOL>): Promise<T> {
  const answer = await prompt;
  if (answer === clack.CANCEL_SYMBOL) throw new OperatorError(CANCELLED);
  return answer;
}

const lineOf = ({ subject, message }: Finding): string => inert(`${subject}: ${message}`);
const REPORTERS = { ok: clack.log.success, warning: clack.log.warn, failed: clack.log.error };

const atTerminal: Dialogue = {
  canAsk: true,
  async choose(message, choices) {
    const options = choices.map((choice) => ({ value: choice, label: choice.label }));
    return (await answerTo(clack.select({ message, options }))).value;
  },
  async secret(message) {
    const validate = (typed?: string): string | undefined => (typed?.trim() ? undefined : 'Paste it here.');
    return answerTo(clack.password({ message, validate }));
  },
  optional: (message) => answerTo(clack.text({ message, defaultValue: '' })),
  confirm: (message, initialValue) => answerTo(clack.confirm({ message, initialValue })),
  say: (text) => clack.log.info(inert(text)),
  quote: (text) => console.log(`\n${inert(text)}`),
  report: (finding) => REPORTERS[finding.status](lineOf(finding)),
  end: (text) => clack.outro(text),
};

const cannotAsk = (instead: string): Promise<never> =>
  Promise.reject(new OperatorError(`There is no terminal to ask at. ${instead}`));

const byFlags: Dialogue = {
  canAsk: false,
  choose: (_question, _choices, instead) => cannotAsk(instead),
  secret: (_question, instead) => cannotAsk(instead),
  optional: async () => '',
  confirm: async () => false,
  say: (text) => console.log(inert(text)),
  quote: (text) => console.log(inert(text)),
  report: (finding) => (finding.status === 'ok' ? console.log : console.error)(lineOf(finding)),
  end: (text) => console.log(text),
};

export function dialogueHere(): Dialogue {
  if (!process.stdin.isTTY || !process.stdout.isTTY) return byFlags;
  clack.intro('Agate');
  return atTerminal;
}
