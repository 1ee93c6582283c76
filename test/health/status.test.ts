import { expect, test } from 'vitest';
import { operatorStatus, reviewerStatus } from '../../apps/console/views/status.js';
import { isNearlyFull } from '../../libs/health/disk.js';
import { sampleMessengers, sampleServers } from '../../libs/health/samples.js';
import { statusOf } from '../../libs/health/status.js';
import { stopNotice } from '../../libs/turns/notices.js';
import { at, CONFIG, outage } from './outages.js';

const status = ({ backlog, ...facts }, config = CONFIG) =>
  statusOf(
    { now: at(100), outages: [], deliveries: {}, backlog: { queuedSeconds: 0, running: 0, ...backlog }, ...facts },
    config,
  );

test.for([
  [{ backlog: { queuedSeconds: 14 } }, []],
  [{ backlog: { queuedSeconds: 15 } }, [['queue', 'unworked', at(85)]]],
  [{ backlog: { queuedSeconds: 59, running: 4 } }, []],
  [{ backlog: { queuedSeconds: 60, running: 4 } }, [['queue', 'slow', at(40)]]],
  [{ deliveries: { unsentSince: at(41) } }, []],
  [{ deliveries: { unsentSince: at(40) } }, [['deliveries', 'slow', at(40)]]],
  [{ deliveries: { refusedSince: at(99) } }, [['deliveries', 'refused', at(99)]]],
])('%j shows as %j', ([facts, problems]) => {
  expect(status(facts).problems.map(({ component, cause, since }) => [component, cause, since])).toEqual(problems);
});

test('a fallback covers for the main model only while it works, and only where a turn would move on to it', () => {
  const config = { ...CONFIG, models: { fallbacks: [{ provider: 'openai', id: 'spare' }] } };
  const effectOf = (...outages) => status({ outages }, config).problems[0].effect;
  expect(effectOf(outage(0))).toMatch(/answered by a fallback/);
  expect(effectOf(outage(0, { cause: 'key' }))).toMatch(/^Askers get a notice/);
  expect(effectOf(outage(0, { component: 'fallback', name: 'openai/spare' }), outage(0))).toMatch(
    /^Askers wait for it/,
  );
});

test.for([
  ['unavailable', /askers wait for it/],
  ['key', /askers wait for a reviewer/],
])('a judge that fails as %s means that %s', ([cause, effect]) => {
  const outages = [outage(0, { component: 'judge', cause })];
  expect(status({ outages }).problems[0].effect).toMatch(effect);
});

test('a recovery is shown once, and not while its subject is down again', () => {
  const ended = [outage(1, { endedAt: at(2) }), outage(4, { since: at(3), endedAt: at(5) })];
  expect(status({ outages: ended }).recoveries).toEqual([
    { title: 'The model anthropic/main', since: at(3), endedAt: at(5) },
  ]);
  expect(status({ outages: [...ended, outage(6, { since: at(6) })] }).recoveries).toEqual([]);
});

test('a reviewer is shown what it means for askers, and no name, path or remedy', () => {
  const disk = outage(0, { component: 'disk', name: '/srv/agate', cause: 'nearly_full', detail: '<b>9 MB</b>' });
  const shown = status({ outages: [outage(0, { cause: 'key' }), disk], deliveries: { refusedSince: at(0) } });
  const operator = String(operatorStatus(shown));
  expect(operator).toMatch(/ANTHROPIC_API_KEY.*sessions\?outcome=undelivered.*\/srv\/agate.*&lt;b&gt;9 MB/s);
  const reviewer = reviewerStatus(shown).join('');
  expect(reviewer).toContain('Askers get a notice');
  expect(reviewer).not.toMatch(/anthropic|key|srv|deliver/i);
});

test.for([
  ['an active gateway that hears', { slack: { state: 'up' } }, 'down', [], [undefined]],
  ['an active gateway that does not', { slack: { state: 'down', problem: '' } }, 'up', [], ['disconnected']],
  ['a gateway that is about to take over', { slack: { state: 'standby' } }, 'no gateway', ['slack'], []],
  ['a worker, while a gateway is active', {}, 'down', ['slack'], []],
  ['a worker, when all gateways have died', {}, 'no gateway', ['slack'], ['no_gateway']],
  ['a worker, when the messenger has left the config', {}, 'no gateway', [], []],
])('what is seen of a messenger by %s', ([, own, state, expected, causes]) => {
  expect(sampleMessengers(own, [{ platform: 'slack', state }], expected).map(({ cause }) => cause)).toEqual(causes);
});

test("an MCP server's state is passed on without its words", () => {
  const servers = ['connecting', 'ready', 'down', 'off'].map((state) => ({ name: state, state, problem: 'raw' }));
  expect(sampleServers(servers)).toEqual([
    { component: 'mcp', name: 'ready' },
    { component: 'mcp', name: 'down', cause: 'disconnected' },
    { component: 'mcp', name: 'off', cause: 'not_started' },
  ]);
});

test('a disk is nearly full below both 5% and 2 GB', () => {
  const full = [isNearlyFull(0.4e9, 10e9), isNearlyFull(0.6e9, 10e9), isNearlyFull(1e9, 1e12), isNearlyFull(3e9, 1e12)];
  expect(full).toEqual([true, false, true, false]);
});

test('an asker is told to try again only where waiting can help', () => {
  const kinds = ['auth', 'invalid_request', undefined, 'overloaded', 'unreachable', 'rate_limit', 'bad_reply'];
  expect(kinds.filter((kind) => /try again/i.test(stopNotice('provider_error', kind)))).toEqual(kinds.slice(3));
});
