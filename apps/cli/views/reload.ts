import type { ConfigChange } from '../../../libs/store/config-changes.js';
import type { RunningProcess } from '../../../libs/store/processes.js';
import { table, when } from '../output.js';

export interface ProcessView {
  name: string;
  state: 'reloaded' | 'failed' | 'no_answer' | 'other_files';
  configHash: string;
  changed: string[];
  needRestart: string[];
  problem?: string;
}

export interface ReloadView {
  /** Something is running, and every process has reloaded these files. */
  ok: boolean;
  fileHash: string;
  changed: string[];
  needRestart: string[];
  processes: ProcessView[];
}

function processView({ name, configHash, outcome }: RunningProcess, fileHash: string, seconds: number): ProcessView {
  const view = { name, configHash, changed: [], needRestart: [] };
  if (!outcome) {
    const problem = `It did not answer within ${seconds} s. It reloads as soon as it can; \`agate doctor\` shows whether it has.`;
    return { ...view, state: 'no_answer', problem };
  }
  if ('problem' in outcome) return { ...view, state: 'failed', problem: `It has kept its config. ${outcome.problem}` };
  const done = { ...view, changed: outcome.changed, needRestart: outcome.needRestart };
  if (outcome.fileHash === fileHash) return { ...done, state: 'reloaded' };
  const problem =
    'It has reloaded its own files, which differ from those here. Give it the same ones, and reload again.';
  return { ...done, state: 'other_files', problem };
}

export function reloadView(running: readonly RunningProcess[], fileHash: string, seconds: number): ReloadView {
  const processes = running.map((each) => processView(each, fileHash, seconds));
  const all = (list: 'changed' | 'needRestart'): string[] => [...new Set(processes.flatMap((each) => each[list]))];
  const ok = processes.length > 0 && processes.every(({ state }) => state === 'reloaded');
  return { ok, fileHash, changed: all('changed'), needRestart: all('needRestart'), processes };
}

export function reloadText({ ok, changed, needRestart, processes }: ReloadView): string {
  if (processes.length === 0)
    return 'Agate is not running, so nothing was reloaded. The config is valid, and the next start will use it.';
  const reloaded = processes.filter(({ state }) => state === 'reloaded').length;
  const total = `${processes.length} ${processes.length === 1 ? 'process' : 'processes'}`;
  return [
    `Reloaded ${ok ? total : `${reloaded} of ${total}`}.`,
    ...(changed.length > 0 ? [`Changed: ${changed.join(', ')}`] : []),
    ...(needRestart.length > 0 ? [`Needs a restart: ${needRestart.join(', ')}`] : []),
    ...(ok && changed.length + needRestart.length === 0 ? ['Nothing has changed.'] : []),
    ...processes.flatMap(({ name, problem }) => (problem ? `${name}: ${problem}` : [])),
  ].join('\n');
}

export const historyText = (changes: ConfigChange[]): string =>
  changes.length === 0
    ? 'No change has been recorded.'
    : table([
        ['WHEN (UTC)', 'BY', 'PROCESS', 'CONFIG', 'KEYS'],
        ...changes.map(({ at, by, process, configHash, keys }) => [when(at), by, process, configHash, keys.join(', ')]),
      ]);
