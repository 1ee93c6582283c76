import type { AgentConfig, Config } from '../config/config.js';
import type { Mode } from '../core/authority.js';
import type { ToolManifest } from '../core/tool-manifest.js';

/** The manifest of a tool that may exist only once the operator has set something up. */
export interface OptionalManifest extends ToolManifest {
  /** Names the setting that is missing, in the operator's terms. Returns nothing if the tool exists. */
  whyMissing?(config: Config, agent: AgentConfig, mode: Mode): string | undefined;
}
