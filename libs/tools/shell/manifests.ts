import { toolManifest } from '../../core/tool-manifest.js';

export const RUN_BASH = toolManifest({
  name: 'run_bash',
  effect: 'execute',
  modes: ['DAEMON', 'SCHEDULER', 'IPC', 'REPL'],
  namedInFull: true,
});
