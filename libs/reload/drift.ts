import type { RunningProcess } from '../store/processes.js';

/** A process whose config is not the one that it should have. */
export interface Drift {
  name: string;
  /** The cause, then the remedy. */
  message: string;
}

/** The hash that most processes have. */
function commonHash(processes: readonly RunningProcess[]): string | undefined {
  const hashes = processes.map(({ configHash }) => configHash);
  const count = (hash: string): number => hashes.filter((each) => each === hash).length;
  return hashes.toSorted((a, b) => count(b) - count(a))[0];
}

function remedyFor({ outcome }: RunningProcess, fileHash: string | undefined): string {
  if (outcome && 'problem' in outcome) return `Run \`agate reload\`. Its last reload failed. ${outcome.problem}`;
  if (outcome && outcome.fileHash === fileHash) return `Restart it to apply ${outcome.needRestart.join(', ')}.`;
  return 'Give it the same files, and run `agate reload`.';
}

/** Compares each process with the files, or with the other processes if the files cannot be read. */
export function driftAmong(processes: readonly RunningProcess[], fileHash: string | undefined): Drift[] {
  const wanted = fileHash ?? commonHash(processes);
  const source = fileHash ? 'the files have' : 'other processes have';
  return processes
    .filter(({ configHash }) => configHash !== wanted)
    .map((each) => ({
      name: each.name,
      message: `It runs config ${each.configHash}, and ${source} ${wanted}. ${remedyFor(each, fileHash)}`,
    }));
}
