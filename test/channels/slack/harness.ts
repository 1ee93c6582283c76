import { expect } from 'vitest';
import { createSlackChannel } from '../../../libs/channels/slack/channel.js';
import { APP_TOKEN, BOT_TOKEN, startSlack } from '../../fakes/slack/server.js';
import { BOT, OTHER_BOT, TEAM } from '../../fakes/slack/workspace.js';
import { connect, eventually, prepare } from '../conformance/fixture.js';

export const FOREVER = Number.POSITIVE_INFINITY;
export const NEVER = new Promise(() => {});

const QUICK = { callMs: 4000, nameMs: 4000, staleMs: 3000, backoff: { baseMs: 5, capMs: 20 } };

const SEND_FAULTS = {
  rate_limit: { status: 429, retryAfter: 30 },
  server_error: { status: 500 },
  lost_request: { drop: 'before' },
  lost_response: { drop: 'after' },
  silence: { hold: NEVER },
  bad_markup: { error: 'invalid_blocks' },
  forbidden: { error: 'not_in_channel' },
};

export async function startHarness({ timing = {}, tokens = {} } = {}) {
  const slack = await startSlack();
  const config = { botToken: BOT_TOKEN, appToken: APP_TOKEN, apiUrl: `${slack.url}/api/`, ...tokens };
  const at = ({ chat, thread }) => slack.messages(chat).filter((message) => message.thread === thread);

  function say({ in: where, file, ...message }) {
    const place = where === 'dm' ? { dm: true } : { channel: where.chat, thread: where.thread };
    const { id, channel, thread } = slack.say({ ...message, ...place, files: file && [file] });
    return { id, address: { platform: 'slack', chat: channel, ...(where !== 'dm' && { thread }) } };
  }

  return {
    slack,
    createChannel: (log) => createSlackChannel(config, log, { ...QUICK, ...timing }),
    secrets: [config.botToken, config.appToken],
    account: TEAM.id,
    user: slack.users[0],
    bots: { own: [BOT.botId, BOT.appId, BOT.id], other: OTHER_BOT.botId },
    can: { history: true, exactlyOnce: true, replies: false, opensThreads: true, announcesMembers: true },
    groups: { known: slack.group, unknown: 'S0000000404' },
    setMember(isMember) {
      slack.scopes.add('usergroups:read');
      slack.setMember(slack.users[0], isMember);
    },

    say,
    openThread: () => say({ text: 'a new topic', in: 'chat' }).address,
    editMessage: ({ id }, text) => slack.editMessage(id, text),
    press: (_, message, label) => slack.press({ message, label }),
    toldToPresser: (address) => at(address).flatMap(({ visibleTo, text }) => (visibleTo ? [text] : [])),
    openForm() {
      const modal = slack.modal();
      return modal && [modal.title, modal.text, modal.inputs[0].raw.initial_value].join('\n');
    },
    submitForm: (_, text) => slack.submitModal({ text }),

    shown: (address) =>
      at(address)
        .filter(({ visibleTo }) => !visibleTo)
        .map((message) => ({ ...message, buttons: message.buttons.map(({ label }) => label) })),
    isBusy: ({ id, address }) => slack.status(address.thread) === 'processing' || slack.reactions(id).length > 0,

    failNextSend: (fault) => slack.inject({ method: 'chat.postMessage', ...SEND_FAULTS[fault] }),
    cutConnection() {
      slack.dropSocket();
      return slack.inject({ method: 'apps.connections.open', status: 503, times: FOREVER });
    },
    stallConnection: slack.stallSocket,
    revokeToken: () => slack.inject({ method: '*', error: 'token_revoked', times: FOREVER }),
    close: slack.close,
  };
}

function withServer(fixture) {
  const { slack } = fixture.harness;
  return Object.assign(fixture, {
    slack,
    /** The names of the calls that `act` makes. */
    async callsOf(act) {
      const from = slack.calls.length;
      await act();
      return slack.calls.slice(from).map(({ method }) => method);
    },
    allAcked: () => eventually(() => expect(slack.envelopes.filter(({ ackedAt }) => !ackedAt)).toEqual([])),
    logged: () => fixture.output.join('\n'),
  });
}

// The shared suite's fixtures, with the stand-in itself at hand.
export const prepareSlack = async (options?) => withServer(await prepare(() => startHarness(options)));
export const connectSlack = async (options?) => withServer(await connect(() => startHarness(options)));
