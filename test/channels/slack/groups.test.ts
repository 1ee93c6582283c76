import { expect, test } from 'vitest';
import { prepareSlack } from './harness.js';

test.for([
  [{}, true],
  [{ is_restricted: true }, false],
  [{ is_ultra_restricted: true }, false],
  [{ is_stranger: true }, false],
  [{ deleted: true }, false],
  [{ team_id: 'T0000000002' }, false],
  [{ team_id: 'T0000000002', enterprise_user: { enterprise_id: 'E0000000002' } }, false],
])('whether someone with %j is one of the members: %s', async ([standing, isMember]) => {
  const { slack, channel, harness } = await prepareSlack();
  slack.standings.set(harness.user, standing);
  expect(await channel.isMember(harness.user, ['members'])).toEqual(new Map([['members', isMember]]));
});

test("one read of a user group's list serves everyone", async () => {
  const { slack, channel, harness } = await prepareSlack();
  harness.setMember(true);
  const answers = await Promise.all(slack.users.map((user) => channel.isMember(user, [slack.group])));
  expect(answers.map((each) => each.get(slack.group))).toEqual([true, false, false]);
  expect(slack.calls.map(({ method }) => method)).toEqual(['usergroups.users.list']);
});
