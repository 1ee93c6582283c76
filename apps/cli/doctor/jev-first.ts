import type { Config } from '../../../libs/config/config.js';
import { type Finding, failed, ok, warning } from '../../../libs/core/finding.js';
import { redactor } from '../../../libs/core/secrets.js';
import { withDeadline } from '../../../libs/core/time.js';
import { JEV_KEYS, jevRoute, openJev } from '../../../libs/models/jev/jev.js';
import { explainCall } from '../../../libs/models/probe.js';
import { doubtAbout, jevTimeoutMs } from '../../../libs/verify/jev-first.js';
import { jevJudge } from '../../../libs/verify/jev-judge.js';
import { PLAINLY_RIGHT } from '../../../libs/verify/judge.js';

const MEANWHILE = 'Meanwhile the LLM judge checks every answer.';

/** With `jev-first`, tries Jev by itself, since in a turn the LLM judge would hide its failure. */
export async function checkJevFirst(config: Config): Promise<Finding[]> {
  const { engine, provider, tolerance, timeoutMs } = config.verify;
  const route = engine === 'jev-first' ? jevRoute(provider, config) : undefined;
  if (!route) return [];
  try {
    const jev = jevJudge(await openJev(route, config), redactor(config.secrets), { tolerance });
    const deadline = { timeoutMs: jevTimeoutMs(timeoutMs) };
    const judgment = await withDeadline(deadline, (signal) => jev.judge(PLAINLY_RIGHT, signal));
    const doubt = doubtAbout(judgment);
    if (doubt === undefined) return [ok('Jev', `${jev.name} passes a right answer`)];
    if (judgment.verdict.kind === 'verification_error') return [failed('Jev', `${doubt} ${MEANWHILE}`)];
    return [warning('Jev', `${jev.name} left a plainly right answer to the LLM judge, so it may save nothing.`)];
  } catch (error) {
    return [failed('Jev', `${explainCall(error, JEV_KEYS[route.provider])} ${MEANWHILE}`)];
  }
}
