import { expect, test } from 'vitest';
import { TOOL_MANIFESTS } from '../../apps/worker/manifests.js';
import { bindPlan } from '../../libs/tools/plan.js';
import { site } from './site.js';

test('with no policy an agent is offered only the reads of its workspace', async () => {
  const { tools, logged } = await site();
  const { specs } = bindPlan({ generation: 0, tools }, { allow: [], ask: [], deny: [] }, 'DAEMON');
  expect(specs.map(({ name }) => name)).toEqual(['list_files', 'read_file', 'search_files']);
  expect(logged).toEqual([]);
});

test('all tools together take under 4,000 bytes of a request, and a policy can name each', async () => {
  const { tools } = await site({
    files: { 'skills/a/SKILL.md': '---\nname: a\ndescription: b\n---\n' },
    config: { web: { search: { engine: 'searxng', url: 'http://127.0.0.1:1' } } },
    options: { terminal: true },
  });
  const { specs } = bindPlan({ generation: 0, tools }, { allow: [], ask: [], deny: [] }, 'REPL');
  expect(TOOL_MANIFESTS.map(({ name }) => name)).toEqual(expect.arrayContaining(specs.map(({ name }) => name)));
  expect(specs.length).toBeGreaterThanOrEqual(9);
  expect(JSON.stringify(specs).length).toBeLessThan(4000);
});
