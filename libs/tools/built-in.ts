import type { AgentConfig, Config } from '../config/config.js';
import type { Log } from '../core/log.js';
import { listFilesTool, readFileTool, searchFilesTool } from './files/read-tools.js';
import { reservedBy } from './files/reserved.js';
import { editFileTool, sendFileTool, writeFileTool } from './files/write-tools.js';
import { ruleOn } from './policy.js';
import { runBashTool } from './shell/run-bash.js';
import { findSandbox } from './shell/sandbox.js';
import { loadSkills } from './skills/load.js';
import { readSkillTool } from './skills/read-skill.js';
import type { Tool } from './tool.js';
import { webFetchTool } from './web/web-fetch.js';
import { webSearchTool } from './web/web-search.js';

const FILE_TOOLS = [readFileTool, listFilesTool, searchFilesTool, writeFileTool, editFileTool, sendFileTool];

async function sandboxOrWarn(log: Log): Promise<string | undefined> {
  const sandbox = await findSandbox();
  if ('bwrap' in sandbox) return sandbox.bwrap;
  log.warn(`run_bash is unavailable. ${sandbox.problem}`);
  return undefined;
}

function webTools({ web: { internalHosts, search } }: Config, log: Log): Tool[] {
  const keyless = search?.engine === 'brave' && search.apiKey === undefined;
  if (keyless) log.warn('web_search is unavailable. Set BRAVE_API_KEY.');
  return [webFetchTool(internalHosts), ...(search && !keyless ? [webSearchTool(search)] : [])];
}

/**
 * The tools that exist for each agent; its policy decides which it may use. Heavy packages load on a tool's first
 * call. The sandbox is tried only if an agent may use the shell, as any may at a `terminal`, where a person is asked.
 */
export async function builtInTools(
  config: Config,
  log: Log,
  { terminal = false }: { terminal?: boolean } = {},
): Promise<(agent: string) => Tool[]> {
  const mayUseShell = ({ tools }: AgentConfig): boolean =>
    ruleOn({ name: 'run_bash' }, tools, terminal ? 'REPL' : 'DAEMON').verdict !== 'deny';
  const bwrap = Object.values(config.agents).some(mayUseShell) ? await sandboxOrWarn(log) : undefined;

  const reserved = reservedBy(config);
  const common = [...FILE_TOOLS.map((tool) => tool(reserved)), ...webTools(config, log)];

  async function toolsOf(agent: AgentConfig): Promise<Tool[]> {
    const skills = await loadSkills(agent.skills, log);
    const reach = { reserved, readable: skills.map(({ folder }) => folder), network: agent.shell.network };
    const shell = bwrap !== undefined && mayUseShell(agent);
    return [
      ...common,
      ...(bwrap ? [runBashTool(bwrap, reach)] : []),
      ...(skills.length > 0 ? [readSkillTool(skills, reserved, { shell })] : []),
    ];
  }
  const byAgent = new Map<string, Tool[]>();
  for (const [name, agent] of Object.entries(config.agents)) byAgent.set(name, await toolsOf(agent));
  return (agent) => [...(byAgent.get(agent) ?? [])];
}
