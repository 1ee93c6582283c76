import { parseJson } from './arguments.js';
import type { Draft } from './wire.js';

export interface Thinking {
  thought: string;
  answer: string;
  /** Set when the reasoning had a closing tag only. */
  unopened?: true;
}

export interface ThinkingContext {
  /** The reply was cut short or went on to a tool call, so its reasoning may lack a closing tag. */
  unfinished: boolean;
  /** The server has given reasoning in a field of its own. */
  separated: boolean;
  /** The model's id. */
  model?: string;
}

/** The tags of open models. Those in square brackets are Mistral's. */
const THINK = /^\s*(?:<think>|\[THINK\])/;
const OPENING = new RegExp(`${THINK.source}|^\\s*<(?:thinking|thought)>`);
/** Bedrock's gpt-oss writes this tag. Other models write it when a person asks them to. */
const REASONING = /^\s*<reasoning>/;
/** An answer that begins by naming both tags, as in "<think> and </think> are…". */
const NAMES_BOTH = /^\s*<(\w+)>( and |…|\.\.\.)<\/\1> [a-z]/;
/** What follows a tag that is the subject of a sentence. */
const SENTENCE_GOES_ON = /^[,:]? [a-z]/;
/**
 * A closing tag that begins a line, follows a sentence or touches a word. One that a sentence speaks of has a space before
 * it, or marks on both sides.
 */
const LONE_CLOSING =
  /(?<=^|\n[ \t]{0,8}|[.!?] |[^\s`'"“‘(*_/])<\/(think|thought)>|(?<=[`'"*_])<\/(think|thought)>(?![`'"*_])/g;
const BARE_OPENING = /(?<![`'"“‘])<(think|thought)>/;

function isInCode(before: string): boolean {
  const isOdd = (marks: RegExp, text: string): boolean => (text.match(marks)?.length ?? 0) % 2 === 1;
  return isOdd(/^ {0,3}```/gm, before) || isOdd(/(?<!`)`(?!`)/g, before.slice(before.lastIndexOf('\n') + 1));
}

/** Takes the blocks of reasoning with which a text opens. */
function splitOpened(text: string, opener: RegExp, unfinished: boolean): Thinking {
  let thought = '';
  let answer = text;
  for (let opening = opener.exec(answer); opening && !NAMES_BOTH.test(answer); opening = opener.exec(answer)) {
    const rest = answer.slice(opening[0].length);
    const tag = opening[0].trim().replace(/^./, '$&/');
    const pattern = tag.replace(/[[\]]/g, '\\$&');
    // Reasoning may quote its own closing tag.
    const end = rest.search(new RegExp(`(?<![\`'"])${pattern}|${pattern}(?![\`'"])`));
    if (end < 0 && !unfinished && SENTENCE_GOES_ON.test(rest)) break;
    thought += end < 0 ? rest : rest.slice(0, end);
    answer = end < 0 ? '' : rest.slice(end + tag.length).trimStart();
  }
  return { thought, answer };
}

const MAX_CLOSINGS = 20;

/** Some chat templates put the opening tag into the prompt, so that the reply has only the closing one. */
function splitUnopened(text: string, separated: boolean): Thinking | undefined {
  let seen = 0;
  for (const { index, 0: tag } of text.matchAll(LONE_CLOSING)) {
    const thought = text.slice(0, index);
    if (++seen > MAX_CLOSINGS || (separated && thought.trim() !== '')) return undefined;
    if (BARE_OPENING.test(thought) || parseJson(text) !== undefined) return undefined;
    if (!isInCode(thought)) return { thought, answer: text.slice(index + tag.length).trimStart(), unopened: true };
  }
  return undefined;
}

/** Parts a whole reply into the reasoning that a server left in it and the answer. Tags within an answer stay. */
export function splitThinking(text: string, { unfinished, separated, model = '' }: ThinkingContext): Thinking {
  if (OPENING.test(text)) return splitOpened(text, OPENING, unfinished);
  if (REASONING.test(text) && model.includes('gpt-oss')) return splitOpened(text, REASONING, unfinished);
  return splitUnopened(text, separated) ?? { thought: '', answer: text };
}

/** Own servers and gateways speak the Messages and Responses APIs too, and may leave reasoning in the text there as well. */
export function withoutOpeningThought(draft: Draft): Draft {
  const [first, ...rest] = draft.parts;
  // Reasoning that the provider has signed is valid only beside the text as it came.
  if (first?.type !== 'text' || rest.some(({ type }) => type === 'reasoning')) return draft;
  const { answer } = splitOpened(first.text, THINK, draft.stop !== 'end' || rest.length > 0);
  return { ...draft, parts: [{ ...first, text: answer }, ...rest] };
}
