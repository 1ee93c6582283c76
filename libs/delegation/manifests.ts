import { toolManifest } from '../core/tool-manifest.js';

export const DELEGATE_TASK = toolManifest({
  name: 'delegate_task',
  effect: 'execute',
  modes: ['DAEMON', 'SCHEDULER', 'IPC', 'REPL'],
  namedInFull: true,
  inherited: false,
});
