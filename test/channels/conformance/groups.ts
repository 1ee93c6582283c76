import { describe, expect, test } from 'vitest';
import { SendError } from '../../../libs/channels/channel.js';
import type { StartHarness } from '../conformance.js';
import { connect, eventually, prepare } from './fixture.js';

export function describeGroups(start: StartHarness) {
  describe('groups', () => {
    test('it tells when a person has joined a group, and when they have left', async () => {
      const { harness, channel, listener } = await connect(start);
      const { user, groups, can } = harness;
      for (const [index, isMember] of [true, false].entries()) {
        await harness.setMember(isMember);
        if (can.announcesMembers)
          await eventually(() =>
            expect(listener.groupChanges[index]).toEqual({ group: groups.known, userIds: [user] }),
          );
        expect(await channel.isMember(user, [groups.known])).toEqual(new Map([[groups.known, isMember]]));
      }
    });

    test('an unknown group is an error that names the fix, and spoils no other, with no connection either', async () => {
      const { harness, channel } = await prepare(start);
      const { known, unknown } = harness.groups;
      await harness.setMember(true);
      const answers = await channel.isMember(harness.user, [unknown, known]);
      expect(answers.get(known)).toBe(true);
      expect(answers.get(unknown)).toMatchObject({ name: 'SendError', message: expect.stringMatching(/Check .*id/) });
    });

    test('someone whom the messenger has never seen is no member', async () => {
      const { harness, channel } = await prepare(start);
      await harness.setMember(true);
      const answers = await channel.isMember(`${harness.user}9`, [harness.groups.known]);
      expect([...answers.values()]).toEqual([false]);
    });

    test.for(['revokeToken', 'close'])('after %s, it says neither yes nor no', async (fault) => {
      const { harness, channel } = await prepare(start);
      await harness.setMember(true);
      await harness[fault]();
      const [answer] = (await channel.isMember(harness.user, [harness.groups.known])).values();
      expect(answer).toBeInstanceOf(SendError);
      for (const secret of harness.secrets) expect(answer.message).not.toContain(secret);
    });
  });
}
