import { toolManifest } from '../../core/tool-manifest.js';

/** A desktop has one keyboard and one pointer, so it is not left to a scheduled run or to sub-agents. */
export const COMPUTER = toolManifest({
  name: 'computer',
  effect: 'execute',
  modes: ['DAEMON', 'IPC', 'REPL'],
  namedInFull: true,
  inherited: false,
});
