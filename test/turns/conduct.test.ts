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
  ['schedule', { delivery: 'shadow' }, { delivery: 'shadow', isQuiet: true }],
  ['schedule', { delivery: 'approve', feedback: true }, { delivery: 'approve' }],
  ['experiment', { delivery: 'shadow', feedback: true }, {}],
  ['handover', { respond: 'auto', feedback: true }, {}],
])('%s, with %j', ([trigger, binding, differences]) => {
  const config = { bindings: [{ platform: 'slack', chat: 'C1', users: '*', ...binding }] };
  expect(conductOf(config, { asker, trigger: TRIGGERS[trigger] })).toEqual({ ...PLAIN, ...differences });
});
