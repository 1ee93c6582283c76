import { devNull } from 'node:os';
import type { AgentConfig, Config } from '../config/config.js';
import type { Mode } from '../core/authority.js';
import type { Log } from '../core/log.js';
import { computerTool } from './computer/computer.js';
import { type Display, openDisplay } from './computer/display.js';
import { COMPUTER } from './computer/manifests.js';
import { listFilesTool, readFileTool } from './files/read-tools.js';
import { type Reserved, reservedBy } from './files/reserved.js';
import { searchFilesTool } from './files/search.js';
import { editFileTool, sendFileTool, writeFileTool } from './files/write-tools.js';
import { mayUse } from './policy.js';
import { type ListedFolder, openListedFolder, wholeOf } from './shell/listed-folders.js';
import { RUN_BASH } from './shell/manifests.js';
import { runBashTool } from './shell/run-bash.js';
import { findSandbox } from './shell/sandbox.js';
import { loadSkills } from './skills/load.js';
import { readSkillTool } from './skills/read-skill.js';
import type { Tool } from './tool.js';
import { webFetchTool } from './web/web-fetch.js';
import { webSearchTool } from './web/web-search.js';

const FILE_TOOLS = [readFileTool, listFilesTool, searchFilesTool, writeFileTool, editFileTool, sendFileTool];

async function sandboxOrSay(log: Log, level: 'warn' | 'info'): Promise<string | undefined> {
  const sandbox = await findSandbox();
  if ('bwrap' in sandbox) return sandbox.bwrap;
  log[level](`run_bash is unavailable. ${sandbox.problem}`);
  return undefined;
}

async function listedFolders({ shell }: AgentConfig, reserved: Reserved, log: Log): Promise<ListedFolder[]> {
  const opened = await Promise.all(shell.folders.map((folder) => openListedFolder(folder, reserved)));
  return opened.flatMap((each) => {
    if (!('problem' in each)) return [each];
    log.warn(`A folder of shell.folders is left out. ${each.problem}`);
    return [];
  });
}

function webTools({ web: { internalHosts, search }, limits }: Config, log: Log, neverRun: boolean): Tool[] {
  const keyless = !neverRun && search?.engine === 'brave' && search.apiKey === undefined;
  if (keyless) log.warn('web_search is unavailable. Set BRAVE_API_KEY.');
  return [webFetchTool(internalHosts, limits.fileMegabytes), ...(search && !keyless ? [webSearchTool(search)] : [])];
}

/** For tools that are shown to a model and never run. */
const NO_SANDBOX = devNull;
const unreachable = (): Promise<never> => Promise.reject(new Error('There is no display'));
const NO_DISPLAY: Display = { name: '', xdotool: unreachable, capture: unreachable };

async function computerTools({ computer }: Config, log: Log, neverRun: boolean): Promise<Tool[]> {
  if (!computer) return [];
  const display = neverRun ? NO_DISPLAY : await openDisplay(computer.display);
  if (!('problem' in display)) return [computerTool(display)];
  log.warn(`computer is unavailable. ${display.problem}`);
  return [];
}

const mayUseShell = ({ tools }: AgentConfig, mode: Mode): boolean => mayUse(RUN_BASH, tools, mode);

/**
 * The tools that exist for each agent in each mode; its policy decides which it may use. Heavy packages load on a
 * tool's first call. The sandbox is tried only if an agent may use the shell, as any may where this process serves a
 * `terminal`, since a person is asked there. With `neverRun`, a tool exists even where it could not be run.
 */
export async function builtInTools(
  config: Config,
  log: Log,
  { terminal = false, neverRun = false }: { terminal?: boolean; neverRun?: boolean } = {},
): Promise<(agent: string, mode?: Mode) => Tool[]> {
  const wantsShell = (mode: Mode): boolean => Object.values(config.agents).some((agent) => mayUseShell(agent, mode));
  const level = wantsShell('DAEMON') ? 'warn' : 'info';
  const needsSandbox = !neverRun && wantsShell(terminal ? 'REPL' : 'DAEMON');
  const bwrap = needsSandbox ? await sandboxOrSay(log, level) : neverRun ? NO_SANDBOX : undefined;

  const own = reservedBy(config);
  // Every conversation runs these programs, so none may change them, even in a workspace.
  const programs = Object.values(config.agents).flatMap(({ shell }) => shell.folders.map(wholeOf));
  const reserved = { ...own, readOnly: [...own.readOnly, ...programs] };
  const { fileMegabytes } = config.limits;
  const common = [...FILE_TOOLS.map((tool) => tool(reserved, fileMegabytes)), ...webTools(config, log, neverRun)];
  const computer = await computerTools(config, log, neverRun);

  async function toolsOf(agent: AgentConfig): Promise<(mode: Mode) => Tool[]> {
    const skills = await loadSkills(agent.skills, log);
    const listed = bwrap && !neverRun ? await listedFolders(agent, reserved, log) : [];
    const reach = { reserved, readable: skills.map(({ folder }) => folder), listed, network: agent.shell.network };
    const always = [...common, ...(bwrap ? [runBashTool(bwrap, reach)] : [])];
    return (mode) => {
      const shell = bwrap !== undefined && mayUseShell(agent, mode);
      return [
        ...always,
        ...(skills.length > 0 ? [readSkillTool(skills, reserved, { shell, fileMegabytes })] : []),
        ...(COMPUTER.whyMissing?.(config, agent, mode) ? [] : computer),
      ];
    };
  }
  const byAgent = new Map<string, (mode: Mode) => Tool[]>();
  for (const [name, agent] of Object.entries(config.agents)) byAgent.set(name, await toolsOf(agent));
  return (agent, mode = 'DAEMON') => byAgent.get(agent)?.(mode) ?? [];
}
