import { dirname } from 'node:path';
import { type Layout, PORT } from './layout.js';

export type Settings = Record<string, string | number>;

const SMALL_SERVER: Settings = {
  max_connections: 60,
  shared_buffers: '16MB',
  max_wal_size: '128MB',
  min_wal_size: '16MB',
  huge_pages: 'off',
  jit: 'off',
  // No replicas and no parallel queries, so none of their processes.
  wal_level: 'minimal',
  max_wal_senders: 0,
  max_logical_replication_workers: 0,
  max_parallel_workers_per_gather: 0,
  // Files in the data folder, where a killed server's are cleared, instead of segments in /dev/shm.
  dynamic_shared_memory_type: 'mmap',
};

/** A failed statement's message and detail can quote its values. `log` ranks above `error`, and so leaves them out. */
const QUIET_LOG: Settings = {
  log_destination: 'stderr',
  logging_collector: 'off',
  lc_messages: 'C',
  log_min_messages: 'log',
  log_error_verbosity: 'terse',
  log_min_error_statement: 'panic',
  log_parameter_max_length: 0,
  log_checkpoints: 'off',
};

/** Given on the command line at every start, so that an existing cluster follows the Agate that runs it. */
export const settingsFor = ({ socket }: Layout, major: number): Settings => ({
  listen_addresses: '',
  port: PORT,
  // The setting is a list, so a comma in the path needs the quotes.
  unix_socket_directories: `"${dirname(socket).replaceAll('"', '""')}"`,
  unix_socket_permissions: '0700',
  ...SMALL_SERVER,
  ...QUIET_LOG,
  ...(major >= 18 && { io_method: 'sync' }),
});
