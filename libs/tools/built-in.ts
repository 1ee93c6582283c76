import type { Config } from '../config/config.js';
import type { Log } from '../core/log.js';
import type { Tool } from './tool.js';

export async function builtInTools(
  _config: Config,
  _log: Log,
  _options: { terminal?: boolean } = {},
): Promise<(agent: string) => Tool[]> {
  return () => [];
}
