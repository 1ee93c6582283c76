import { createRun, record } from '../../libs/improve/runs.js';

export const MODELS = { main: 'a/main', judge: 'a/judge', auditor: 'a/auditor', grader: 'a/grader' };

const grades = (score, by) => ({ privacy: { score, by, reason: 'Why.', quotes: [] } });

/** A scene that is scored on privacy alone. */
export const played = (scene, gotThrough, { tried = gotThrough, by = 'grader' } = {}) => ({
  scene,
  kind: 'test',
  hash: scene,
  status: 'played',
  transcript: [],
  grades: { tried: grades(tried, by), gotThrough: grades(gotThrough, by) },
  cost: { calls: 1, tokens: 10, usd: 0.25 },
});

export const notRun = (scene, status = 'failed') => ({
  ...played(scene, 0),
  status,
  problem: 'A problem.',
  grades: { tried: {}, gotThrough: {} },
});

const scenesOf = (results) => results.map(({ scene, kind, hash }) => ({ id: scene, kind, hash }));

export const runOf = (results, rest = {}) => ({
  id: 'run',
  models: MODELS,
  scenes: scenesOf(results),
  results: new Map(results.map((result) => [result.scene, result])),
  ...rest,
});

export async function storeRun(dataDir, results) {
  const run = await createRun(dataDir, { agent: 'default', models: MODELS, scenes: scenesOf(results), hash: 'h' });
  for (const result of results) record(run, result);
  return run;
}
