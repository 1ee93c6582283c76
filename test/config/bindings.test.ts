import fc from 'fast-check';
import { expect, test } from 'vitest';
import { bindingOf, bindingsAt } from '../../libs/config/bindings.js';
import { groupsOf } from '../../libs/config/groups.js';

const platform = fc.constantFrom('slack', 'telegram');
const chat = fc.constantFrom('1', '2', '3', 'dm');

test("a chat's bindings are those of its id, its former id and, in a DM, all DMs, in the config's order", () => {
  const bindings = fc.array(fc.record({ platform, chat, agent: fc.uuid() }));
  const place = fc.record({
    address: fc.record({ platform, chat }),
    dm: fc.boolean(),
    formerChat: fc.option(chat, { nil: undefined }),
  });
  const agrees = fc.property(bindings, place, (bindings, place) => {
    const { address, dm, formerChat } = place;
    const isThere = (each) =>
      each.platform === address.platform && (each.chat === 'dm' ? dm : [address.chat, formerChat].includes(each.chat));
    expect(bindingsAt({ bindings }, place)).toEqual(bindings.filter(isThere));
  });
  fc.assert(agrees, { seed: 17 });
});

test('after the first message, none reads the bindings of other chats, until a reload replaces them', () => {
  const read = new Set();
  const bind = (chat, users = '*') =>
    new Proxy({ platform: 'slack', chat, users }, { get: (binding, key) => read.add(chat) && binding[key] });
  const config = { bindings: ['C1', 'C2', 'C3'].map((id) => bind(id)), review: {} };
  const hear = (chat) => [
    bindingOf(config, { person: { id: 'U1' }, address: { platform: 'slack', chat } })?.chat,
    groupsOf(config).length,
  ];
  hear('C1');
  read.clear();
  expect([hear('C2'), hear('C4'), [...read]]).toEqual([['C2', 0], [undefined, 0], ['C2']]);

  config.bindings = [bind('C4', ['U1', 'group:S1'])];
  expect([hear('C2'), hear('C4')]).toEqual([
    [undefined, 1],
    ['C4', 1],
  ]);
});
