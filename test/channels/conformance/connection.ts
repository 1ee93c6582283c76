import { describe, expect, test } from 'vitest';
import type { StartHarness } from '../conformance.js';
import { connect, eventually, prepare } from './fixture.js';

export function describeConnection(start: StartHarness) {
  /** A DM that has had a session, so the listener names it when asked where messages may have been missed. */
  async function inConversation() {
    const fixture = await connect(start);
    const since = new Date(Date.now() - 5000);
    const { address } = await fixture.hear({ text: 'hello', in: 'dm' });
    fixture.listener.missed = { since, places: [address] };
    const say = (text) => fixture.harness.say({ text, in: 'dm' });
    const hasStored = (...texts) =>
      eventually(() => expect(fixture.listener.stored.map(({ text }) => text)).toEqual(['hello', ...texts]));
    return { fixture, harness: fixture.harness, listener: fixture.listener, say, hasStored };
  }

  describe('losing nothing', () => {
    test('a message whose storing failed comes again', async () => {
      const { listener, say, hasStored } = await inConversation();
      let failures = 0;
      listener.store = async ({ text }) => {
        if (text === 'important' && ++failures <= 2) throw new Error('The database is down.');
      };
      await say('important');
      await hasStored('important');
    });

    test('a message that was being stored when the process ended comes to the next one', async () => {
      const { fixture, listener, say, hasStored } = await inConversation();
      let crash;
      const crashed = new Promise((_, reject) => {
        crash = () => reject(new Error('The process ended.'));
      });
      listener.store = () => crashed;
      await say('important');
      await eventually(() => expect(listener.offered.at(-1).text).toBe('important'));
      const stopped = fixture.stop();
      crash();
      await stopped;
      listener.store = async () => {};
      await fixture.restart();
      await hasStored('important');
    });

    test('messages sent during downtime are stored, in order, by the time that health is up', async () => {
      const { fixture, listener, say } = await inConversation();
      await fixture.restart(async () => {
        await say('one');
        await say('two');
      });
      expect(listener.stored.map(({ text }) => text)).toEqual(['hello', 'one', 'two']);
    });
  });

  describe('never deaf', () => {
    test('health is up only while it runs', async () => {
      const fixture = await prepare(start);
      expect(fixture.channel.health()).toEqual({ state: 'connecting' });
      fixture.run();
      await fixture.reaches('up');
      await fixture.stop();
      expect(fixture.channel.health().state).not.toBe('up');
    });

    test('a cut connection shows in health, is rebuilt, and misses nothing', async () => {
      const { fixture, harness, say, hasStored } = await inConversation();
      const restore = harness.cutConnection();
      expect((await fixture.reaches('down')).problem).toMatch(/\S/);
      await say('meanwhile');
      await restore();
      await fixture.reaches('up');
      await say('after');
      await hasStored('meanwhile', 'after');
    });

    test('a connection that stays open but silent is rebuilt', async () => {
      const { fixture, harness, say, hasStored } = await inConversation();
      await harness.stallConnection();
      await say('anyone there');
      await hasStored('anyone there');
      await eventually(() => expect(fixture.output.join()).toContain('Connection lost'));
      await fixture.reaches('up');
    });

    test('a bad token names its fix, and is tried again for ever', async () => {
      const fixture = await prepare(start);
      await fixture.harness.revokeToken();
      fixture.run();
      const variable = new RegExp(`${fixture.channel.platform.toUpperCase()}_\\w+_TOKEN`);
      expect((await fixture.reaches('down')).problem).toMatch(variable);
      await eventually(() => expect(fixture.output.filter((line) => variable.test(line)).length).toBeGreaterThan(2));
    });

    test('a platform that cannot be reached is a problem in health, not a rejection', async () => {
      const fixture = await prepare(start);
      await fixture.harness.close();
      fixture.run();
      expect((await fixture.reaches('down')).problem).toMatch(/\S/);
      await expect(fixture.stop()).resolves.toBeUndefined();
    });
  });
}
