import { appendFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { refOf } from '../../../libs/config/models-schema.js';
import { OperatorError } from '../../../libs/core/errors.js';
import { runPack } from '../../../libs/crucible/agent/run-pack.js';
import { agentTasksOf } from '../../../libs/crucible/agent/task.js';
import type { Assay, Sample, Setup } from '../../../libs/crucible/assay.js';
import { loadHooks } from '../../../libs/hooks/load.js';
import { openModel } from '../../../libs/models/open.js';
import { openEngine } from '../../../libs/turns/engine.js';
import { type BootOptions, createBoot, withBoot } from '../boot.js';
import { agentOf, groundOf } from './arm-config.js';
import { startStage, startThrowAwayDatabase } from './stage.js';

/**
 * The built-in assay: a real worker and gateway on a database of their own. Providers, hooks and MCP servers come from
 * the contract's baseline in both arms, so a candidate can change its agent and nothing of what measures it.
 */
export async function openAgateAssay(
  { bench, contract, pack }: Setup,
  { cwd, env = process.env }: Pick<BootOptions, 'cwd' | 'env'> = {},
): Promise<Assay> {
  const { assay: terms, models } = contract;
  if (terms.kind !== 'agate') throw new Error('The contract names another assay');
  const tasks = agentTasksOf(pack);
  const played = tasks.find(({ user }) => user.plays);
  if (played && !models.user)
    throw new OperatorError(`models.user: Missing. A model plays the user of "${played.id}".`);
  const optionsFor = (checkout: string): BootOptions => ({
    cwd,
    env: { ...env, AGATE_CONFIG: join(checkout, terms.config) },
    logLevel: 'warn',
  });

  const baseline = await bench.checkOut(contract.baseline.commit);
  const base = await createBoot(optionsFor(baseline));
  try {
    await agentOf(base.config, terms.agent, baseline);
    const ground = groundOf(base.config, contract, await bench.folder());
    const [signedIn] = Object.entries(ground.mcp).find(([, { auth }]) => auth) ?? [];
    if (signedIn) throw new OperatorError(`mcp.${signedIn}.auth: An experiment has no sign-ins. Use headers.`);
    for (const ref of [ground.models.main, ground.models.judge]) if (ref) await openModel(ref, ground);
    const userModel = played && models.user ? await openModel(refOf(models.user), ground) : undefined;
    const hooks = await loadHooks(ground.hooks);
    const url = await startThrowAwayDatabase(base, ground);

    const run = (sample: Sample): Promise<void> => {
      const { checkout, logFile } = sample;
      writeFileSync(logFile, '');
      const logTo = { write: (line: string) => appendFileSync(logFile, line) };
      return withBoot({ ...optionsFor(checkout), logTo }, async (boot) => {
        const agent = await agentOf(boot.config, terms.agent, checkout);
        const config = { ...ground, agents: { default: agent, [terms.agent]: agent } };
        const engine = await openEngine(config, boot.log);
        boot.defer(engine.mcp.close);
        const absent = engine.mcp.status().find(({ state }) => state !== 'ready');
        if (absent) throw new Error(`The MCP server ${absent.name} is not ready.`);

        const { runtime, received } = await startStage(
          { ...boot, config, redact: base.redact },
          { url, hooks, engine },
        );
        const stage = { runtime, agent: terms.agent, userModel, received: (id: string) => received.get(id) };
        await runPack(stage, tasks, contract, sample);
      });
    };
    return { run, close: base.close };
  } catch (error) {
    await base.close();
    throw error;
  }
}
