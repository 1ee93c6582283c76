import type { Person } from '../core/address.js';
import { addressKey } from '../core/address.js';
import type { JsonObject } from '../core/json.js';
import { describeReference, markOf } from '../core/passage.js';
import { clip } from '../core/text.js';
import type { Verdict } from '../core/verdict.js';
import type {
  HeldAnswer,
  JudgedAnswer,
  Meanwhile,
  Question,
  ReviewItem,
  ReviewSubject,
  ToolRequest,
} from '../store/records.js';
import { callsOf } from '../tools/approval.js';

/** All that a reviewer needs in order to decide, as plain text. Cards, the CLI and the console each lay it out. */
export interface Dossier {
  title: string;
  origin: string;
  sections: Section[];
}

export interface Section {
  heading: string;
  text: string;
  /** It is the very thing being decided on, rather than background. */
  central?: boolean;
  /** Its end matters most, so that is what stays if it is cut. */
  latestLast?: boolean;
  /** The part of the subject that it spells out, for a page that lays that part out itself. */
  part?: 'thread' | 'sources' | 'passages';
}

export const TITLES: Record<ReviewSubject['kind'], string> = {
  answer: 'Held answer',
  sample: 'Delivered answer: was it right?',
  draft: 'Draft that was not sent: is it right?',
  complaint: 'Answer voted down: was it right?',
  question: 'Question for a person',
  tool: 'May this call run?',
  effect: 'Did this call take effect?',
};

export const titleOf = (subject: ReviewSubject): string =>
  subject.kind === 'tool' && subject.more ? `May these ${callsOf(subject).length} calls run?` : TITLES[subject.kind];

/** The tools that an item is about, each named once. */
export const toolsOf = ({ tool, more = [] }: Pick<ToolRequest, 'tool' | 'more'>): string =>
  [...new Set([tool, ...more.map((call) => call.tool)])].join(', ');

const HIDDEN = /(?![\n\t ])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}]/gu;
/** Joiners, emoji selectors and wide or unbreakable spaces are part of ordinary writing. */
const ORDINARY = new Set(['\u200c', '\u200d', '\ufe0f', '\u00a0', '\u202f', '\u3000']);

const codePoint = (character: string): string =>
  `⟨U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0')}⟩`;

/** Spells out every character that would not be seen. */
export const exactly = (text: string): string => text.replace(HIDDEN, codePoint);
export const legibly = (text: string): string =>
  text.replace(HIDDEN, (character) => (ORDINARY.has(character) ? character : codePoint(character)));

export function dossierOf({ asker, request, subject }: ReviewItem): Dossier {
  const { person, address } = asker;
  return {
    title: titleOf(subject),
    origin: `Asked by ${legibly(person.name).replace(/\s+/g, ' ')} (${person.id}) in ${addressKey(address)}`,
    sections: [...reasonsOf(subject), { heading: 'Request', text: legibly(request) }, ...sectionsOf(subject)].filter(
      ({ text }) => text !== '',
    ),
  };
}

/** The judge's reasons come first, since they tell a reviewer what to look for in the rest. */
function reasonsOf(subject: ReviewSubject): Section[] {
  if (!('verdict' in subject)) return [];
  const { verdict } = subject;
  const voter = subject.kind === 'complaint' ? describePerson(subject.voter) : '';
  return [
    { heading: 'Why it is held', text: subject.kind === 'answer' ? legibly(whyHeld(subject)) : '' },
    { heading: 'Verdict', text: subject.kind === 'draft' ? legibly(verdictText(verdict)) : '' },
    { heading: 'Judged by', text: verdict.judge ?? '' },
    { heading: 'Voted down by', text: voter },
    { heading: "Judge's reflection", text: verdict.kind === 'fail' ? legibly(verdict.reflection) : '' },
  ];
}

function sectionsOf(subject: ReviewSubject): Section[] {
  switch (subject.kind) {
    case 'answer':
    case 'sample':
    case 'draft':
    case 'complaint':
      return answerSections(subject);
    case 'question':
      return questionSections(subject);
    case 'tool':
      return requestSections(subject);
    case 'effect':
      return [
        ...callSections(subject),
        { heading: 'Why you are asked', text: 'The call began, and no result was recorded. Look at what it acts on.' },
      ];
  }
}

function whyHeld({ verdict, escalation = '', needsApproval }: HeldAnswer): string {
  if (needsApproval) return 'The judge passed it. In this chat, a person releases each answer.';
  const why = verdict.kind === 'pass' ? 'The judge passed it, but a hook did not.' : verdictText(verdict);
  return `${why}\n${escalation}`.trim();
}

function verdictText(verdict: Verdict): string {
  switch (verdict.kind) {
    case 'pass':
      return 'The judge passed it.';
    case 'fail':
      return ['The judge failed it.', ...verdict.misses.map((miss) => `- ${miss}`)].join('\n');
    case 'verification_error':
      return `It could not be judged. ${verdict.problem}`;
  }
}

const filesText = (files: JudgedAnswer['files']): string =>
  files.map(({ name, bytes }) => `${name} (${bytes} bytes)`).join('\n');

/** Further lines are indented, so that nobody can write a line that seems to be another's. */
const lineOf = (author: string, text: string): string => `${author}: ${text}`.replaceAll('\n', '\n    ');

/** What has been said while a call waits, with `room` characters for each message. It is no part of `dossierOf`, since it changes. */
export function meanwhileSection({ latest, count }: Meanwhile, room = Infinity): Section {
  return {
    heading: latest.length < count ? `Said meanwhile (the last ${latest.length} of ${count})` : 'Said meanwhile',
    text: latest.map(({ author, text }) => lineOf(describePerson(author), clip(legibly(text), room))).join('\n'),
  };
}

function questionSections({ summary = '', thread, files }: Question): Section[] {
  const lines = thread.map(({ author, text }) => lineOf(author, text));
  return [
    { heading: "The agent's summary, which no judge has checked", text: summary },
    { heading: 'Thread', text: lines.join('\n'), latestLast: true, part: 'thread' as const },
    { heading: 'Files', text: filesText(files) },
  ].map((section) => ({ ...section, text: legibly(section.text) }));
}

function answerSections({ text, files, observations, cutShort, citations = [] }: JudgedAnswer): Section[] {
  const evidence = observations.map(
    ({ tool, input, result, isError }) => `${tool} ${input}\n${isError ? 'failed' : 'gave'}: ${result}`,
  );
  return [
    { heading: cutShort ? "Answer, cut short at the model's limit" : 'Answer', text, central: true },
    { heading: 'Sources', text: citations.map(describeReference).join('\n'), part: 'sources' as const },
    {
      heading: 'Cited passages',
      text: citations.map(({ number, text }) => `${markOf(number)} ${text}`).join('\n\n'),
      part: 'passages' as const,
    },
    { heading: 'Files', text: filesText(files) },
    { heading: 'Tool evidence', text: evidence.join('\n\n') },
  ].map((section) => ({ ...section, text: legibly(section.text) }));
}

function requestSections(request: ToolRequest): Section[] {
  const calls = callsOf(request);
  const reasons = [...new Set(calls.map(({ reason }) => reason))].map((reason, _, all) => {
    const numbers = calls.flatMap((call, index) => (call.reason === reason ? index + 1 : []));
    return all.length > 1 ? `${numbers.join(', ')}: ${reason}` : reason;
  });
  return [
    ...calls.flatMap((call, index) => callSections(call, request.more && index + 1)),
    { heading: 'Asked because of', text: legibly(reasons.join('\n')) },
  ];
}

/** An argument of several lines, such as a script, is shown as it would be read, and the others as JSON. */
function callSections({ tool, args }: { tool: string; args: JsonObject }, number?: number): Section[] {
  const entries = Object.entries(args);
  const scripts = entries.filter(([, value]) => typeof value === 'string' && value.trim().includes('\n'));
  const others = Object.fromEntries(entries.filter((entry) => !scripts.includes(entry)));
  return [
    { heading: number ? `Call ${number}` : 'Call', text: `${tool} ${JSON.stringify(others, null, 2)}` },
    ...scripts.map(([name, value]) => ({
      heading: `Argument ${exactly(JSON.stringify(name))}${number ? ` of call ${number}` : ''}`,
      text: String(value),
    })),
  ].map(({ heading, text }) => ({ heading, text: exactly(text), central: true }));
}

export const dossierText = ({ title, origin, sections }: Dossier): string =>
  [`${title}\n${origin}`, ...sections.map(({ heading, text }) => `${heading}:\n${text.replace(/^/gm, '  ')}`)].join(
    '\n\n',
  );

export const describePerson = ({ name, id }: Person): string => legibly(`${name} (${id})`);
