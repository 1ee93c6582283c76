import { expect, test } from 'vitest';
import { RUN_BASH } from '../../libs/tools/shell/manifests.js';
import { WEB_FETCH } from '../../libs/tools/web/manifests.js';
import { stricterRuling } from '../../libs/turns/rights.js';

const tools = [RUN_BASH, WEB_FETCH];
const START = { network: true, folders: ['/srv/docs'], internalHosts: ['wiki.example'], offered: tools };
const policy = { allow: tools.map(({ name }) => name), ask: [], deny: [] };
const agentWith = ({ network, folders }) => ({ workspace: '/srv/work', tools: policy, shell: { network, folders } });

test.for([
  ['nothing changes', {}, []],
  ['more is allowed', { folders: ['/srv/docs', '/srv/more'], internalHosts: ['a.example', 'wiki.example'] }, []],
  ['the shell loses the network', { network: false }, ['run_bash']],
  ['the shell loses a folder', { folders: ['/srv/more'] }, ['run_bash']],
  ['the shell is no longer offered', { offered: [WEB_FETCH] }, ['run_bash']],
  ['an internal host is taken off the list', { internalHosts: [] }, ['web_fetch']],
])('when %s, a running turn loses only the tools that would reach too far', ([, change, lost]) => {
  const today = { ...START, ...change };
  const context = {
    claim: {
      config: { bindings: [], agents: { default: agentWith(today) }, web: { internalHosts: today.internalHosts } },
    },
    engine: { builtIn: () => today.offered, mcp: { isRetired: () => false } },
    turn: {
      opening: {
        agent: 'default',
        trigger: { kind: 'chat', agent: 'default' },
        asker: { person: { id: '100001', name: 'Asker' }, address: { platform: 'telegram', chat: '100001' }, dm: true },
      },
    },
    agent: agentWith(START),
    builtIn: { tools, internalHosts: START.internalHosts },
  };
  const denied = tools.filter((tool) => stricterRuling(context, tool)?.verdict === 'deny');
  expect(denied.map(({ name }) => name)).toEqual(lost);
});
