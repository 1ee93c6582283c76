// The way to format Markdown that a model or a person wrote. Parsing takes up to 0.1 ms for each line or mark, so a
// long list takes seconds: only a text that is quick to format is handled on the event loop.
import type { Log } from '../../core/log.js';
import type { Doc } from '../channel.js';
import type { Block } from '../markdown/blocks.js';
import { plainDoc } from '../markdown/build.js';
import { parseMarkdown } from '../markdown/parse.js';
import { type Frame, type Item, type Job, type Kind, runJob } from './jobs.js';

const QUICK_CHARACTERS = 8000;
const QUICK_MARKUP = 500;
const MARKUP = /[\n\r*_~`[\]<>|\\@$+-]|:\/\/|www\.|\d[.)][ \t]/g;

export const isQuick = (text: string): boolean =>
  text.length <= QUICK_CHARACTERS && (text.match(MARKUP)?.length ?? 0) <= QUICK_MARKUP;

interface Caller {
  signal?: AbortSignal;
  log?: Log;
}

async function run<K extends Kind>(job: Job<K>, { signal, log }: Caller): Promise<Item<K>[]> {
  if (isQuick(job.text)) return runJob(job, parseMarkdown(job.text));
  const items = await (await import('./client.js')).runApart(job, signal);
  if (items) return items;
  log?.warn('The process that formats long answers failed, so this one is taken as plain text.');
  return runJob(job, plainDoc(job.text));
}

/** A text as pages that each fit one message. */
export const pagesOf = (text: string, frame: Frame, caller: Caller = {}): Promise<Doc[]> =>
  run({ kind: 'pages', text, given: frame }, caller);

/** A text as the flat list of blocks that every renderer starts from. */
export const blocksOf = (text: string): Promise<Block[]> => run({ kind: 'blocks', text, given: undefined }, {});

/** The numbers that a text cites, in the order of their first use. */
export const marksOf = async (text: string, caller: Caller = {}): Promise<number[]> =>
  /S[*_~`]*\d/.test(text) ? run({ kind: 'marks', text, given: undefined }, caller) : [];
