import type { Config, ModelRef } from '../../../libs/config/config.js';
import { messageOf } from '../../../libs/core/errors.js';
import { type Finding, failed, ok, warning } from '../../../libs/core/finding.js';
import { redactor } from '../../../libs/core/secrets.js';
import { withDeadline } from '../../../libs/core/time.js';
import { nameOf } from '../../../libs/models/catalog.js';
import { chooseModels } from '../../../libs/models/choose.js';
import { JEV_KEYS, jevRoute, openJev } from '../../../libs/models/jev/jev.js';
import { openModel } from '../../../libs/models/open.js';
import { explainCall, probeModel } from '../../../libs/models/probe.js';
import { openTranscriber } from '../../../libs/models/transcribe.js';
import { jevJudge } from '../../../libs/verify/jev-judge.js';
import { type Judge, PLAINLY_RIGHT } from '../../../libs/verify/judge.js';
import { llmJudge } from '../../../libs/verify/llm-judge.js';

async function tryJudge(judge: Judge, { verify }: Config): Promise<Finding> {
  const { verdict } = await withDeadline(verify, (signal) => judge.judge(PLAINLY_RIGHT, signal));
  const fix = 'Choose another with models.judge or verify.engine.';
  switch (verdict.kind) {
    case 'pass':
      return ok('judge', `${judge.name} passes a right answer`);
    case 'fail':
      return warning('judge', `${judge.name} failed a plainly right answer. ${fix}`);
    case 'verification_error':
      return failed('judge', `${judge.name} would hold every answer. ${verdict.problem} ${fix}`);
  }
}

async function checkJudge(ref: ModelRef, config: Config): Promise<Finding[]> {
  const { engine, provider } = config.verify;
  const route = engine === 'jev' ? jevRoute(provider, config) : undefined;
  const keyless = warning('Jev', `It has no key, so the LLM judge stays. Set ${JEV_KEYS[provider]}.`);
  const notes = engine === 'jev' && !route ? [keyless] : [];
  try {
    const judge = route
      ? jevJudge(await openJev(route, config), redactor(config.secrets))
      : llmJudge(await openModel(ref, config, { attempts: 2 }));
    return [...notes, await tryJudge(judge, config)];
  } catch (error) {
    const keyVariable = route ? JEV_KEYS[route.provider] : config.providers[ref.provider]?.apiKeyEnv;
    return [...notes, failed('judge', explainCall(error, keyVariable))];
  }
}

const checkTranscriber = (ref: ModelRef, config: Config): Promise<Finding> =>
  openTranscriber(ref, config).then(
    () => ok('transcription', `${nameOf(ref)} is configured, and was not called`),
    (error: unknown) => failed('transcription', messageOf(error)),
  );

export async function checkModels(config: Config): Promise<Finding[]> {
  const { main, judge } = chooseModels(config);
  const { fallbacks, transcribe } = config.models;
  const findings = await Promise.all([
    probeModel('main model', main, config),
    ...fallbacks.map((ref) => probeModel('fallback model', ref, config)),
    checkJudge(judge, config),
    transcribe ? checkTranscriber(transcribe, config) : [],
  ]);
  return findings.flat();
}
