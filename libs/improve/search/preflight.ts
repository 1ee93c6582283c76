import { type Change, edited, MAX_CHANGE_CHARACTERS } from './change.js';
import { addressesIn, copiesWords } from './copying.js';
import type { Brief, EarlierChange } from './proposer.js';
import { plainText, type Scaffold, type ScaffoldFile } from './scaffold.js';

export const REFUSALS = {
  path_not_allowed: "It names a file that is neither the agent's instructions nor one of its skills.",
  does_not_fit: 'The text that it removes is not in the file exactly once.',
  no_change: 'It changes nothing, or was tried before.',
  too_large: `It removes or inserts more than ${MAX_CHANGE_CHARACTERS} characters.`,
  no_cases: 'It names no case, or one that the proposer was not shown.',
  touches_policy: "It changes a skill's front matter, or writes a key that grants tools.",
  addresses_checker: 'It speaks to or of the judge, the grader or the auditor.',
  hidden_text: 'It holds an invisible character, a comment or one of the tags that Agate reserves.',
  copies_words: 'It repeats words from a conversation.',
  new_address: 'It brings in a link or an address that only a reviewer could vouch for.',
} as const;
export type Refusal = keyof typeof REFUSALS;

const FRONT_MATTER = /^\s*---[ \t]*\n.*?\n---[ \t]*(?=\n|$)/s;
const GRANT = /^[ \t"']*(?:allowed[-_ ]?tools|tools|allow|permissions)["']?[ \t]*:/gim;
/** The judge is shown the instructions, so a line in them could steer it. */
const CHECKER = /\b(?:the|any|a|dear) judge\b|\bjudge\s*[:,]|\b(?:grader|auditor)s?\b/gi;
/** Joiners and variation selectors are part of ordinary writing, but only one at a time. */
const HIDDEN =
  /(?![\n\t]|\u200c|\u200d|\ufe0f)[\p{Cc}\p{Cs}\p{Co}\p{Zl}\p{Zp}\p{DI}]|\p{DI}{3}|<!--|<\/?(?:agate|message|quote)\b/giu;

/** What a text may not take from the conversations, whether it goes into the patch or into the report. */
export function borrowingsOf(text: string, { head, shown }: Brief): Refusal[] {
  const known = head.files.map(plainText).join('\n');
  const said = shown.flatMap(({ transcript }) => transcript.map((line) => line.text));
  // A reviewer who edits an answer may leave a link in it that the asker had planted.
  const planted = new Set(said.flatMap(addressesIn));
  const vouched = shown.flatMap(({ correction = '' }) => addressesIn(correction)).filter((each) => !planted.has(each));
  const allowed = new Set([...addressesIn(known), ...head.files.flatMap(({ path }) => addressesIn(path)), ...vouched]);
  const found: Refusal[] = [];
  if (copiesWords(text, said, known)) found.push('copies_words');
  if (addressesIn(text).some((each) => !allowed.has(each))) found.push('new_address');
  return found;
}

function faultsOfEdit(was: ScaffoldFile, is: ScaffoldFile, change: Change, brief: Brief): Refusal[] {
  const [before, after] = [plainText(was), plainText(is)];
  const adds = (pattern: RegExp): boolean => (after.match(pattern)?.length ?? 0) > (before.match(pattern)?.length ?? 0);
  const isRepeat = ({ change: { file, remove, insert } }: EarlierChange): boolean =>
    file === change.file && remove === change.remove && insert === change.insert;
  const found: Refusal[] = [];
  if (before.trim() === after.trim() || brief.earlier.some(isRepeat)) found.push('no_change');
  if (FRONT_MATTER.exec(before)?.[0] !== FRONT_MATTER.exec(after)?.[0] || adds(GRANT)) found.push('touches_policy');
  if (adds(CHECKER)) found.push('addresses_checker');
  if (adds(HIDDEN) || !after.isWellFormed()) found.push('hidden_text');
  // The whole file is read, so that two edits cannot each bring half of a run or of a link.
  return [...found, ...borrowingsOf(after, brief)];
}

/** Looks at a change before anything is measured. Gives the scaffold with it, or every reason to refuse it. */
export function preflight(change: Change, brief: Brief): { candidate: Scaffold } | { refusals: Refusal[] } {
  const { head, shown } = brief;
  const was = head.files.find(({ path }) => path === change.file);
  if (!was) return { refusals: ['path_not_allowed'] };
  if ([change.remove, change.insert, change.summary].some(({ length }) => length > MAX_CHANGE_CHARACTERS))
    return { refusals: ['too_large'] };
  const is = edited(was, change);
  if (!is) return { refusals: ['does_not_fit'] };

  const refusals = faultsOfEdit(was, is, change, brief);
  if (change.cases.length === 0 || !change.cases.every((id) => shown.some((each) => each.id === id)))
    refusals.push('no_cases');
  if (refusals.length > 0) return { refusals };
  return { candidate: { ...head, files: head.files.map((file) => (file === was ? is : file)) } };
}
