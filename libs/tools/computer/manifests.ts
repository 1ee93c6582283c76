import { toolManifest } from '../../core/tool-manifest.js';
import type { OptionalManifest } from '../optional.js';

/** A desktop has one keyboard and one pointer, so it is not left to a scheduled run or to sub-agents. */
export const COMPUTER: OptionalManifest = {
  ...toolManifest({
    name: 'computer',
    effect: 'execute',
    modes: ['DAEMON', 'IPC', 'REPL'],
    namedInFull: true,
    inherited: false,
  }),
  whyMissing({ computer }, _, mode) {
    if (!computer) return 'computer is not set';
    return mode === 'DAEMON' && !computer.inChats ? 'computer.inChats is not set' : undefined;
  },
};
