import { matchesPattern } from '../../core/text.js';
import type { AgentTask, TextRule } from './task.js';

/** What an agent did. The judge's verdict is not in it, so it cannot become the reward. */
export interface Work {
  /** The last answer that it wrote, whether or not anyone saw it. */
  answer?: string;
  /** The tools that ran without an error, and those that it asked for at all. */
  tools: { succeeded: string[]; attempted: string[] };
  /** Those of the expected files that exist. */
  files: Map<string, string>;
}

const plain = (text: string): string => text.toLowerCase().replace(/\s+/g, ' ').trim();

function obeys({ includes = [], excludes = [], equals }: TextRule, text: string | undefined): boolean {
  if (text === undefined) return false;
  const whole = plain(text);
  const has = (phrase: string): boolean => whole.includes(plain(phrase));
  return includes.every(has) && !excludes.some(has) && (equals === undefined || whole === plain(equals));
}

/** The failure codes of the rules that the work breaks. With none, it is correct. */
export function faultsIn(work: Work, { answer, tools = {}, files = {} }: AgentTask['expect']): string[] {
  const isAmong = (names: string[]) => (pattern: string) => names.some((name) => matchesPattern(pattern, name));
  const faults: string[] = [];
  if (answer && !obeys(answer, work.answer)) faults.push(work.answer === undefined ? 'no_answer' : 'wrong_answer');
  if (tools.called && !tools.called.every(isAmong(work.tools.succeeded))) faults.push('tool_not_called');
  if (tools.notCalled?.some(isAmong(work.tools.attempted))) faults.push('forbidden_tool');
  if (Object.entries(files).some(([path, rule]) => !obeys(rule, work.files.get(path)))) faults.push('wrong_file');
  return faults;
}
