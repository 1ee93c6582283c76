import { describe, expect, onTestFinished, test } from 'vitest';
import { plainDoc } from '../../libs/channels/markdown/build.js';
import { newId } from '../../libs/core/ids.js';
import { silentLog } from '../../libs/core/log.js';
import { startHarness as startDiscord } from './discord/harness.js';
import { startHarness as startSlack } from './slack/harness.js';
import { at, GROUP, startHarness as startTelegram } from './telegram/harness.js';

const MESSENGERS = {
  async slack() {
    const { slack, ...harness } = await startSlack();
    const to = { platform: 'slack', chat: slack.say({ text: 'a topic' }).channel };
    return { ...harness, to, sent: () => slack.calls.map(({ params }) => params.text) };
  },
  async discord() {
    const { discord, ...harness } = await startDiscord();
    const { channel: chat } = discord.say({ dm: true, text: 'a topic' });
    const sent = () => discord.messages(chat).flatMap(({ text }) => (text === 'a topic' ? [] : text));
    return { ...harness, to: { platform: 'discord', chat }, sent };
  },
  async telegram() {
    const { server, ...harness } = await startTelegram();
    return { ...harness, to: at(GROUP), sent: () => server.botMessages(GROUP).map(({ text }) => text) };
  },
};

/** A lease that runs out once it has been found live this many times. */
function lastingFor(checks) {
  let left = checks;
  return () => {
    if (left-- <= 0) throw new Error('The lease ran out');
  };
}

describe.each(Object.keys(MESSENGERS))('%s: a gateway that loses its lease after it has begun a send', (platform) => {
  test.each([
    ['on an open connection', ['earlier', 'again'], 1],
    ['that has to wait for a connection', [], 2],
  ])('%s writes nothing', async (_, earlier, checks) => {
    const { createChannel, close, to, sent } = await MESSENGERS[platform]();
    onTestFinished(close);
    const channel = createChannel(silentLog);
    const send = (text, assertLive?) =>
      channel.send(to, { kind: 'message', doc: plainDoc(text) }, { id: newId(), assertLive });

    for (const text of earlier) await send(text);
    await expect(send('late', lastingFor(checks))).rejects.toThrow('The lease ran out');
    await send('next');
    expect(sent()).toEqual([...earlier, 'next']);
  });
});
