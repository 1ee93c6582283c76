import { expect, test } from 'vitest';
import { conductOf } from '../../libs/turns/conduct.js';

const asker = { person: { id: 'U1', name: 'an asker' }, address: { platform: 'slack', chat: 'C1' } };
const TRIGGERS = {
  asked: { kind: 'chat' },
  unasked: { kind: 'chat', unasked: true },
  experiment: { kind: 'chat', agent: 'default' },
  schedule: { kind: 'schedule', agent: 'default' },
  'unasked sub-agent': { kind: 'delegation', agent: 'default', unasked: true },
  handover: { kind: 'handover' },
};
const PLAIN = { delivery: 'auto', onFail: 'hold', feedback: false, mayStaySilent: false, isQuiet: false };

test.for([
  ['asked', {}, {}],
  ['asked', { respond: 'auto', feedback: true, onFail: 'decline' }, { feedback: true, onFail: 'decline' }],
  ['unasked', { respond: 'auto' }, { mayStaySilent: true, isQuiet: true }],
  ['unasked', { respond: 'all' }, {}],
  // The binding has changed since the message was stored.
  ['unasked', { respond: 'mention' }, { mayStaySilent: true, isQuiet: true }],
  ['unasked', { respond: 'all', chat: 'C2' }, { mayStaySilent: true, isQuiet: true }],
  ['unasked sub-agent', { respond: 'auto' }, { isQuiet: true }],
  ['asked', { delivery: 'shadow' }, { delivery: 'shadow', isQuiet: true }],
  ['schedule', { delivery: 'shadow' }, { delivery: 'shadow', isQuiet: true, mayStaySilent: true }],
  ['schedule', { delivery: 'approve', feedback: true }, { delivery: 'approve', mayStaySilent: true }],
  ['experiment', { delivery: 'shadow', feedback: true }, {}],
  ['handover', { respond: 'auto', feedback: true }, {}],
])('%s, with %j', ([trigger, binding, differences]) => {
  const config = { bindings: [{ platform: 'slack', chat: 'C1', users: '*', ...binding }] };
  expect(conductOf(config, { asker, trigger: TRIGGERS[trigger] })).toEqual({
    ...PLAIN,
    showsProgress: !differences.isQuiet,
    ...differences,
  });
});

test.for([
  ['webhook:alerts', { kind: 'webhook' }],
  ['bot:B1', { kind: 'chat' }],
  ['bot:B1', { kind: 'chat', unasked: true }],
])("an alert of %s may stay silent, shows no progress, and keeps to its chat's delivery", ([id, trigger]) => {
  const config = { bindings: [{ platform: 'slack', chat: 'C1', users: ['U1'], bots: ['B1'], delivery: 'approve' }] };
  const conduct = conductOf(config, { asker: { ...asker, person: { id } }, trigger });
  expect(conduct).toEqual({ ...PLAIN, delivery: 'approve', mayStaySilent: true, showsProgress: false });
});
