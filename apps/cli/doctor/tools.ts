import { z } from 'zod';
import type { Config } from '../../../libs/config/config.js';
import { describeProblem } from '../../../libs/config/problems.js';
import { type Finding, failed, ok, warning } from '../../../libs/core/finding.js';
import { createLog, silentLog } from '../../../libs/core/log.js';
import { loadHooks } from '../../../libs/hooks/load.js';
import { findBubblewrap } from '../../../libs/programs/find.js';
import { reservedBy } from '../../../libs/tools/files/reserved.js';
import { connectServers, type ServerStatus } from '../../../libs/tools/mcp/servers.js';
import { mayUse } from '../../../libs/tools/policy.js';
import { openListedFolder } from '../../../libs/tools/shell/listed-folders.js';
import { RUN_BASH } from '../../../libs/tools/shell/manifests.js';
import { findSandbox, tryListedFolder } from '../../../libs/tools/shell/sandbox.js';
import { loadSkills } from '../../../libs/tools/skills/load.js';
import { checkOfferedTools } from './models.js';
import { withSignIns } from './sign-ins.js';

/** A first `npx` may have to download the server. */
const MCP_WAIT_MS = 30_000;

const SkipLine = z.object({ file: z.string(), line: z.number().optional(), msg: z.string() });

function findingOf({ name, state, tools, problem = '', isSignedOut }: ServerStatus): Finding {
  const subject = `MCP server ${name}`;
  const fix = `Check mcp.${name} in the configuration, and that the server works by itself.`;
  if (isSignedOut) return failed(subject, problem);
  switch (state) {
    case 'ready':
      return problem ? warning(subject, `${problem} ${fix}`) : ok(subject, `${tools} of its tools can be called`);
    case 'connecting':
      return failed(subject, `It was not ready within ${MCP_WAIT_MS / 1000} s. ${fix}`);
    case 'down':
      return failed(subject, `${problem} ${fix}`);
    case 'off':
      return failed(subject, problem);
  }
}

/** Lists each server's tools, and calls none. */
export async function checkMcp(config: Config): Promise<Finding[]> {
  const servers = await connectServers(config.mcp, silentLog, MCP_WAIT_MS);
  const report = (): Finding[] => servers.status().map(findingOf);
  const findings = await withSignIns(config, servers, report).finally(servers.close);
  // With no usable model this fails, and the models' own check says why.
  return [...findings, ...(await checkOfferedTools(servers.current(), config).catch(() => []))];
}

async function checkListedFolders(config: Config, bwrap: string): Promise<Finding[]> {
  const reserved = reservedBy(config);
  const findings: Finding[] = [];
  for (const [name, { shell }] of Object.entries(config.agents)) {
    const subject = `shell folders of ${name}`;
    for (const path of shell.folders) {
      const folder = await openListedFolder(path, reserved);
      if ('problem' in folder) {
        findings.push(failed(subject, folder.problem));
        continue;
      }
      const problem = await tryListedFolder(bwrap, reserved, folder);
      const fix = folder.python ? 'Create the virtual environment again.' : 'Check its permissions.';
      findings.push(
        problem
          ? failed(subject, `${path} does not work in the sandbox. ${problem} ${fix}`)
          : ok(subject, `${folder.bin} is on PATH${folder.python ? ', and its Python runs' : ''}`),
      );
    }
  }
  return findings;
}

export async function checkSandbox(config: Config, find = findBubblewrap): Promise<Finding[]> {
  const sandbox = await findSandbox(find);
  if ('bwrap' in sandbox)
    return [ok('sandbox', 'bubblewrap runs commands'), ...(await checkListedFolders(config, sandbox.bwrap))];
  const isUsed = Object.values(config.agents).some(({ tools }) => mayUse(RUN_BASH, tools, 'DAEMON'));
  if (!isUsed) return [ok('sandbox', 'unavailable, and no agent has run_bash')];
  return [failed('sandbox', `${sandbox.problem} To do without it, take run_bash from each agent's tools.`)];
}

export async function checkHooks({ hooks }: Config): Promise<Finding[]> {
  return hooks.length > 0 ? [ok('hooks', `${(await loadHooks(hooks)).length} loaded`)] : [];
}

export async function checkSkills({ agents }: Config): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const [name, { skills: folders }] of Object.entries(agents)) {
    const subject = `skills of ${name}`;
    const log = createLog('warn', (text) => text, {
      write(json) {
        const { msg, ...place } = SkipLine.parse(JSON.parse(json));
        findings.push(warning(subject, describeProblem({ ...place, message: msg })));
      },
    });
    const skills = await loadSkills(folders, log);
    if (skills.length > 0) findings.push(ok(subject, skills.map((skill) => skill.name).join(', ')));
  }
  return findings;
}
