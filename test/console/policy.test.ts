import fc from 'fast-check';
import { expect, test } from 'vitest';
import { effectiveRuling, knownTools, supposedTools, toolsNamedBy } from '../../apps/console/views/policy.js';
import { MODES } from '../../libs/core/authority.js';
import { aliasOf } from '../../libs/tools/mcp/alias.js';
import { toolsOfServer } from '../../libs/tools/mcp/manifests.js';
import { offerTools } from '../../libs/tools/mcp/offer.js';
import { bindPlan } from '../../libs/tools/plan.js';

const SERVERS = ['crm', 'crm_eu'];
const TOOLS = ['get', 'row_delete', 'rows.delete', '_hidden', 'a__b', 'größe', `${'long_'.repeat(14)}delete`];
const FULL_NAMES = SERVERS.flatMap((server) => TOOLS.map((tool) => `${server}__${tool}`));

const name = fc.constantFrom(...FULL_NAMES, ...FULL_NAMES.map(aliasOf));
const wildcard = fc.tuple(name, fc.nat(20), fc.nat(12)).map(([text, head, tail]) => {
  return `${text.slice(0, head)}*${text.slice(text.length - tail)}`;
});
const patterns = fc.array(fc.oneof(name, wildcard), { maxLength: 3 });
const policy = fc.record({ allow: patterns, ask: patterns, deny: patterns });
const effect = fc.constantFrom(undefined, 'read', 'mutate');
const server = fc.record({
  effect,
  tools: fc.dictionary(fc.constantFrom('get', 'row*', '*delete'), fc.record({ effect })),
  listed: fc.subarray(TOOLS),
});

test('the page lists the MCP tools of the real plan, each with the ruling of that plan', async () => {
  const servers = fc.record({ crm: server, crm_eu: server });
  await fc.assert(
    fc.asyncProperty(servers, policy, fc.constantFrom(...MODES), async (mcp, policy, mode) => {
      const offers = Object.entries(mcp).map(([id, declared]) => {
        const list = declared.listed.map((name) => ({ name, inputSchema: { type: 'object' } }));
        return offerTools(id, declared, list, undefined);
      });
      const tools = (await Promise.all(offers)).flatMap((offer) => offer.tools);
      const plan = bindPlan({ generation: 1, tools }, policy, mode);
      const found = new Map([...SERVERS.map((id) => [id, toolsOfServer(id, tools)]), ['removed', ['get']]]);
      const shown = knownTools({ mcp }, found).filter(({ fullName }) => fullName);
      const rulingOf = (tool) => effectiveRuling({ mcp }, { tools: policy }, tool, mode);

      expect(shown.map(({ name }) => name).sort()).toEqual([...plan.entries.keys()]);
      for (const { tool, ruling } of plan.entries.values()) {
        for (const typed of [tool.name, tool.fullName])
          expect(toolsNamedBy(typed, shown).map(rulingOf)).toEqual([ruling]);
        expect(supposedTools({ mcp }, tool.fullName).map(rulingOf)).toEqual([ruling]);
      }
    }),
    { seed: 14, numRuns: 60 },
  );
});
