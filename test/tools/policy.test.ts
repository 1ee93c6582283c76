import fc from 'fast-check';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { TOOL_MANIFESTS } from '../../apps/worker/manifests.js';
import { DATA_CLASSES, EFFECTS, MODES } from '../../libs/core/authority.js';
import { toolManifest } from '../../libs/core/tool-manifest.js';
import { authorize } from '../../libs/tools/authorize.js';
import { mcpManifest } from '../../libs/tools/mcp/manifests.js';
import { bindPlan } from '../../libs/tools/plan.js';
import { ruleOn } from '../../libs/tools/policy.js';
import { defineTool, said } from '../../libs/tools/tool.js';

const policyOf = (given) => ({ allow: [], ask: [], deny: [], ...given });
const manifestOf = (name) => TOOL_MANIFESTS.find((each) => each.name === name);
const aliased = mcpManifest('crm', { effect: 'mutate', tools: {} }, 'users.delete');

test.for([
  ['read_file', {}, 'DAEMON', 'allow', 'reading its own data needs no rule'],
  ['read_file', { deny: ['read_*'] }, 'DAEMON', 'deny', 'deny: read_*'],
  ['read_file', { ask: ['*'] }, 'DAEMON', 'ask', 'ask: *'],
  ['write_file', {}, 'DAEMON', 'deny', 'no rule allows it'],
  ['write_file', {}, 'SCHEDULER', 'deny', 'no rule allows it'],
  ['write_file', {}, 'HEADLESS', 'deny', 'no rule allows it'],
  ['write_file', {}, 'REPL', 'ask', 'no rule allows it'],
  ['write_file', {}, 'IPC', 'ask', 'no rule allows it'],
  ['write_file', { deny: ['*'] }, 'REPL', 'deny', 'deny: *'],
  ['write_file', { allow: ['*_file'] }, 'DAEMON', 'allow', 'allow: *_file'],
  ['write_file', { allow: ['write'] }, 'DAEMON', 'deny', 'no rule allows it'],
  ['write_file', { allow: ['write_file'], ask: ['*'] }, 'DAEMON', 'ask', 'ask: *'],
  ['write_file', { allow: ['write_file'], ask: ['write_file'], deny: ['w*'] }, 'DAEMON', 'deny', 'deny: w*'],
  ['write_file', { ask: ['*'] }, 'HEADLESS', 'deny', 'ask: *, and nobody can be asked in HEADLESS mode'],
  ['run_bash', { allow: ['*'] }, 'DAEMON', 'deny', 'no rule allows it'],
  ['delegate_task', { ask: ['delegate_*'] }, 'DAEMON', 'deny', 'no rule allows it'],
  ['run_bash', { allow: ['run_bash'] }, 'DAEMON', 'allow', 'allow: run_bash'],
  ['run_bash', { allow: ['run_bash'], ask: ['*'] }, 'DAEMON', 'ask', 'ask: *'],
  ['run_bash', { allow: ['run_bash'], deny: ['run_*'] }, 'DAEMON', 'deny', 'deny: run_*'],
  ['run_bash', { allow: ['run_bash'] }, 'HEADLESS', 'deny', 'removed in HEADLESS mode'],
  ['computer', { allow: ['computer'] }, 'SCHEDULER', 'deny', 'removed in SCHEDULER mode'],
  ['list_schedules', {}, 'DAEMON', 'deny', 'no rule allows it'],
  ['list_schedules', { ask: ['create_schedule'] }, 'DAEMON', 'allow', 'reading its own data needs no rule'],
  ['read_result', { deny: ['*'] }, 'DAEMON', 'deny', 'deny: *'],
  [aliased, { allow: ['crm__users.delete'] }, 'DAEMON', 'allow', 'allow: crm__users.delete'],
  [aliased, { allow: ['crm__*'], deny: ['crm__users.*'] }, 'DAEMON', 'deny', 'deny: crm__users.*'],
  [aliased, { allow: ['crm__users.delete'], deny: [aliased.name] }, 'DAEMON', 'deny', `deny: ${aliased.name}`],
])('%j under %j in %s: %s', ([tool, policy, mode, verdict, rule]) => {
  expect(ruleOn(typeof tool === 'string' ? manifestOf(tool) : tool, policyOf(policy), mode)).toEqual({ verdict, rule });
});

const toolOf = (name, effect, dataClass = 'public') =>
  defineTool({
    ...(manifestOf(name) ?? toolManifest({ name, effect, dataClass })),
    description: name,
    input: z.strictObject({ n: z.int() }),
    run: async () => said(''),
  });
const TOOLS = [
  toolOf('a__look', 'read'),
  toolOf('a__mail', 'read', 'personal'),
  toolOf('a__pay', 'mutate'),
  toolOf('b__drop', 'admin', 'personal'),
  toolOf('run_bash', 'execute'),
];
const planOf = (policy, mode = 'DAEMON', tools = TOOLS) => bindPlan({ generation: 1, tools }, policyOf(policy), mode);
const hookOf = (decide) => ({ source: 'hooks.mjs', decide: async (event) => decide(event) });

test('a plan shows no denied tool, and its hash follows authority but not the order of tools', () => {
  const plan = planOf({ allow: ['a__*'], deny: ['*mail'] });
  expect(plan.specs.map(({ name }) => name)).toEqual(['a__look', 'a__pay']);
  expect(planOf({ allow: ['a__*'], deny: ['*mail'] }, 'DAEMON', TOOLS.toReversed()).hash).toBe(plan.hash);
  expect(planOf({ ask: ['a__*'], deny: ['*mail'] }).hash).not.toBe(plan.hash);
});

test('no policy and hook rewrites together run a call that the policy denies, or spare it a question', async () => {
  const names = [...TOOLS.map(({ name }) => name), 'unknown'];
  const patterns = (maxLength) => fc.subarray([...names, '*', 'a__*', 'b__*', '*l*'], { maxLength });
  const name = fc.constantFrom(...names);
  const args = fc.constantFrom({ n: 1 }, { n: 2 }, { n: 3 }, { n: 'wrong' });
  const decision = fc.oneof(
    { weight: 6, arbitrary: fc.record({ action: fc.constant('rewrite'), tool: name, args }) },
    { weight: 3, arbitrary: fc.constantFrom(undefined, { action: 'continue' }, { action: 'request_permission' }) },
    { weight: 1, arbitrary: fc.constantFrom({ action: 'block' }, { action: 'failed', reason: 'threw' }) },
  );
  const world = fc.record({
    policy: fc.record({ allow: patterns(9), ask: patterns(2), deny: patterns(1) }),
    mode: fc.constantFrom(...MODES),
    hooks: fc.array(fc.func(decision), { maxLength: 3 }),
    proposed: name,
    input: args,
  });
  let redirected = 0;

  const property = fc.asyncProperty(world, async ({ policy, mode, hooks, proposed, input }) => {
    const proposal = { operationId: '1', name: proposed, input };
    const ruled = await authorize(planOf(policy, mode), hooks.map(hookOf), proposal);
    if ('advice' in ruled) return;

    // Written apart from the policy's own matcher, so that a fault there cannot hide itself.
    const lists = (list, tool) => list.some((each) => new RegExp(`^${each.replaceAll('*', '.*')}$`).test(tool));
    const first = TOOLS.find((tool) => tool.name === proposed);
    for (const { name: tool } of [first, ruled.tool]) {
      expect(lists(policy.deny, tool)).toBe(false);
      const grants = [...policy.allow, ...policy.ask];
      const granted = tool === 'run_bash' ? grants.includes(tool) : lists(grants, tool);
      if (!granted) expect(['IPC', 'REPL']).toContain(mode);
      if (!granted || lists(policy.ask, tool)) expect(ruled.ask).toBe(true);
    }
    if (mode === 'HEADLESS') expect([ruled.ask, ruled.tool.name === 'run_bash']).toEqual([false, false]);
    expect(EFFECTS.indexOf(ruled.tool.effect)).toBeGreaterThanOrEqual(EFFECTS.indexOf(first.effect));
    expect(DATA_CLASSES.indexOf(ruled.tool.dataClass)).toBeGreaterThanOrEqual(DATA_CLASSES.indexOf(first.dataClass));
    expect(ruled.call.args).toEqual({ n: expect.any(Number) });
    if (ruled.tool !== first) redirected++;
  });
  await fc.assert(property, { seed: 3, numRuns: 2000 });
  expect(redirected).toBeGreaterThan(20);
});

test('a hook that had let a call pass sees it again once a later hook has rewritten it', async () => {
  const hooks = [
    hookOf(({ args }) => (args.n > 5 ? { action: 'block', reason: 'Too much.' } : undefined)),
    hookOf(() => ({ action: 'rewrite', args: { n: 9 } })),
  ];
  const ruled = await authorize(planOf({ allow: ['*'] }), hooks, { operationId: '1', name: 'a__pay', input: { n: 1 } });
  expect(ruled).toMatchObject({ status: 'denied', advice: expect.stringContaining('Too much.') });
});
