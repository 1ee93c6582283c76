import { existsSync } from 'node:fs';
import { stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { Config } from '../../../libs/config/config.js';
import { type Reading, readConfig } from '../../../libs/config/load.js';
import { messageOf, OperatorError } from '../../../libs/core/errors.js';
import { type Finding, failed, ok, warning } from '../../../libs/core/finding.js';
import { useNetwork } from '../../../libs/core/network/network.js';
import { packageVersion } from '../../../libs/core/package.js';
import { redactor } from '../../../libs/core/secrets.js';
import { catalog } from '../catalog.js';
import { checkCompanySignIn } from './company-sign-in.js';
import { checkKnowledge } from './knowledge.js';
import { checkMessengers } from './messengers.js';
import { checkModels } from './models.js';
import { checkNetwork, checkPassages } from './network.js';
import { checkProcesses } from './processes.js';
import { checkReviewers } from './reviewers.js';
import { checkSearch, checkTraces } from './services.js';
import { checkDisk, checkPostgres, checkRedis } from './state.js';
import { checkHooks, checkMcp, checkSandbox, checkSkills } from './tools.js';
import { checkWebhooks } from './webhooks.js';

export type Role = 'gateway' | 'worker';

interface Check {
  /** Names a failure that the check throws. */
  subject: string;
  /** The kind of process that needs it, if not both. */
  role?: Role;
  run(config: Config): Promise<Finding[]>;
}

const CHECKS: Check[] = [
  { subject: 'network', run: checkNetwork },
  { subject: 'network', role: 'worker', run: checkPassages },
  { subject: 'Postgres', run: ({ state }) => checkPostgres(state) },
  { subject: 'Redis', run: ({ state }) => checkRedis(state) },
  { subject: 'disk', run: ({ state }) => checkDisk(state) },
  { subject: 'messengers', role: 'gateway', run: checkMessengers },
  { subject: 'reviewers', run: async (config) => checkReviewers(config) },
  { subject: 'models', role: 'worker', run: checkModels },
  { subject: 'MCP servers', role: 'worker', run: checkMcp },
  { subject: 'web search', role: 'worker', run: checkSearch },
  { subject: 'sandbox', role: 'worker', run: checkSandbox },
  { subject: 'skills', role: 'worker', run: checkSkills },
  { subject: 'knowledge', role: 'worker', run: checkKnowledge },
  { subject: 'webhooks', run: checkWebhooks },
  { subject: 'company sign-in', run: checkCompanySignIn },
  { subject: 'traces', run: checkTraces },
  { subject: 'hooks', run: checkHooks },
];

async function checkFiles(cwd: string, { file }: Config): Promise<Finding[]> {
  const found = existsSync(file) ? ok('config', file) : warning('config', `There is no ${file}. Run \`agate init\`.`);
  const { mode = 0 } = (await stat(join(cwd, '.env')).catch(() => undefined)) ?? {};
  return mode & 0o004 ? [found, warning('.env', 'Every user may read it. Run `chmod 600 .env`.')] : [found];
}

function failureOf(subject: string, error: unknown): Finding {
  const fix = error instanceof OperatorError ? '' : '. Correct that, and run `agate doctor` again.';
  return failed(subject, messageOf(error) + fix);
}

/** Runs every check at once, or those that one role needs. The findings come in a fixed order, and hold no secret. */
export async function examine(where: { cwd: string; env: NodeJS.ProcessEnv }, role?: Role): Promise<Finding[]> {
  let reading: Reading;
  try {
    reading = await readConfig({ ...where, catalog });
    await useNetwork(reading.config.network);
  } catch (error) {
    return [failureOf('config', error)];
  }
  const { config } = reading;
  const wanted = CHECKS.filter((check) => !role || !check.role || check.role === role);
  const findings = await Promise.all([
    checkFiles(where.cwd, config),
    ok('version', `Agate ${packageVersion()} on Node.js ${process.versions.node}`),
    ...wanted.map(({ subject, run }) => run(config).catch((error: unknown) => failureOf(subject, error))),
    checkProcesses(reading).catch((error: unknown) => failureOf('processes', error)),
  ]);
  const redact = redactor(config.secrets);
  return findings.flat().map((finding) => ({ ...finding, message: redact(finding.message) }));
}
