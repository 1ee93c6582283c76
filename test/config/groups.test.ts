import fc from 'fast-check';
import { expect, test } from 'vitest';
import { checkReviewers } from '../../apps/cli/doctor/reviewers.js';
import { bindingOf, deskOf, maySelfApprove } from '../../libs/config/bindings.js';
import { groupsOf } from '../../libs/config/groups.js';
import { covers, hasSeat } from '../../libs/review/viewer.js';
import { conductOf } from '../../libs/turns/conduct.js';
import { folder } from './folder.js';

const file = (yaml) => ({ 'agate.yaml': yaml });

test('groups are read as people type them, and each is named once', async () => {
  const config = await folder().load(
    file(`
bindings:
  - { chat: "slack:C01", users: [Members, u01, "Group: s01"], except: group:S02 }
  - { chat: "telegram:dm", users: "*", except: [7, group:-1005] }
  - { chat: "discord:dm", users: group:500000000000000003 }
review: { chat: "slack:C02", reviewers: [group:S01] }`),
  );
  expect(config.bindings).toMatchObject([
    { users: ['members', 'U01', 'group:S01'], except: ['group:S02'] },
    { users: '*', except: ['7', 'group:-1005'] },
    { users: ['group:500000000000000003'] },
  ]);
  expect(groupsOf(config).map(({ id }) => id)).toEqual(['members', 'S01', 'S02', '-1005', '500000000000000003']);
});

test.for([
  ['bindings: [{ chat: "slack:C01", users: ["group:@oncall"] }]', 'Copy group ID'],
  ['bindings: [{ chat: "slack:C01", users: ["group:"] }]', 'Copy group ID'],
  ['bindings: [{ chat: "slack:C01", users: [group: S01] }]', '"group:ID" in quotes'],
  ['bindings: [{ chat: "telegram:dm", users: ["group:1005"] }]', 'with its minus sign'],
  ['bindings: [{ chat: "discord:dm", users: members }]', 'Discord does not tell members from guests'],
  ['bindings: [{ chat: "slack:C01", users: "*", except: "*" }]', 'would bar everyone'],
  ['bindings: [{ chat: "slack:C01", users: [S01] }]', 'Write "group:S01"'],
  ['bindings: [{ chat: "slack:C01", users: "*", except: [bob] }]', 'Not a slack user id'],
  ['review: { chat: "slack:C01", reviewers: members }', 'needs named reviewers'],
])('%s is refused', async ([yaml, advice]) => {
  expect(await folder().problems(file(yaml))).toEqual([expect.stringContaining(advice)]);
});

const asker = { person: { id: 'a', name: 'a' }, address: { platform: 'slack', chat: 'c' }, dm: false };
const knowing = (answers) => ({
  groups: new Map(answers.map(([group, user, isMember]) => [`slack:${group}`, new Map([[user, isMember]])])),
});

test.for([
  [{ users: ['group:g'] }, true, 'first'],
  [{ users: ['group:g'] }, false, 'second'],
  [{ users: ['group:g'] }, undefined, undefined],
  [{ users: ['group:g', 'a'] }, undefined, 'first'],
  [{ users: '*', except: ['group:g'] }, true, 'second'],
  [{ users: '*', except: ['group:g'] }, false, 'first'],
  [{ users: '*', except: ['group:g'] }, undefined, undefined],
  [{ users: ['group:g'], except: ['a'] }, undefined, 'second'],
  [{ users: ['b'], except: ['group:g'] }, undefined, 'second'],
])('with %j ahead of a binding for all, and membership %s, the binding is %s', ([first, isMember, agent]) => {
  const at = { platform: 'slack', chat: 'c' };
  const bindings = [
    { ...at, ...first, agent: 'first' },
    { ...at, users: '*', agent: 'second' },
  ];
  const memberships = knowing(isMember === undefined ? [] : [['g', 'a', isMember]]);
  expect(bindingOf({ bindings, memberships }, asker)?.agent).toBe(agent);
});

test('nothing is said to someone whose binding may be one in shadow', () => {
  const bindings = [{ platform: 'slack', chat: 'c', users: ['group:g'], delivery: 'shadow' }];
  expect(conductOf({ bindings }, { asker, trigger: { kind: 'chat' } }).isQuiet).toBe(true);
});

test('whatever is granted on less knowledge is granted on all of it too', () => {
  const people = fc.subarray(['a', 'b', 'group:g', 'group:h']);
  const desk = fc.option(
    fc.record({ chat: fc.constant({ platform: 'slack' }), reviewers: people, selfApprove: fc.boolean() }),
    { nil: undefined },
  );
  const binding = fc.record({ users: fc.oneof(fc.constant('*'), people), except: people, review: desk });
  const answers = fc.tuple(fc.boolean(), fc.boolean());
  const review = fc.record({ desk, selfApprove: fc.boolean() });
  fc.assert(
    fc.property(fc.array(binding, { maxLength: 4 }), review, answers, answers, (some, review, truth, isKnown) => {
      const bindings = some.map((each) => ({ ...each, platform: 'slack', chat: 'c' }));
      const all = ['g', 'h'].map((group, at) => [group, 'a', truth[at]]);
      const full = { bindings, review, memberships: knowing(all) };
      const partial = { bindings, review, memberships: knowing(all.filter((_, at) => isKnown[at])) };
      const viewers = ['a', 'b'].map((id) => ({ via: 'slack', id }));
      const rights = [
        ...[bindingOf, deskOf, maySelfApprove].map((right) => (config) => right(config, asker)),
        ...viewers.flatMap((viewer) => [
          (config) => hasSeat(config, viewer),
          (config) => covers(config, viewer, asker),
        ]),
      ];
      for (const right of rights) if (right(partial)) expect(right(full)).toBe(right(partial));
    }),
    { seed: 20, numRuns: 1000 },
  );
});

test.for([
  [{ users: ['group:g'] }, ['a'], 1],
  [{ users: ['group:g'], except: ['a'] }, ['a'], 0],
  [{ users: '*' }, ['group:g'], 0],
])('with %j and the reviewers %j, doctor has %i warnings about a second reviewer', ([people, reviewers, count]) => {
  const review = { selfApprove: false, desk: { chat: { platform: 'slack' }, reviewers } };
  expect(checkReviewers({ bindings: [{ platform: 'slack', chat: 'c', ...people }], review })).toHaveLength(count);
});
