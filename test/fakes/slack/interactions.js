// Slash commands, buttons and modals.
import { randomUUID } from 'node:crypto';
import { checkView } from './blocks.js';
import { contentOf, escapeText, textOf } from './content.js';
import { DEADLINE_MS, fail, shortId } from './protocol.js';
import { BOT, DEFAULT_USER, TEAM } from './workspace.js';

export function createInteractions({ workspace, posts, socket, placeOf, urlOf }) {
  const triggers = new Map();
  const responders = new Map();
  /** The view that each user has open. */
  const modals = new Map();

  function newTrigger(user) {
    const id = `${Date.now()}.${shortId()}`;
    triggers.set(id, { user, at: performance.now() });
    return id;
  }

  function interact(type, user, payload, onAck) {
    const from = { id: user, username: workspace.users.get(user), team_id: TEAM.id };
    const common = { type, team: TEAM, user: from, api_app_id: BOT.appId, trigger_id: newTrigger(user) };
    return socket.push('interactive', { ...common, ...payload }, onAck);
  }

  function modal(user = DEFAULT_USER) {
    const raw = modals.get(user);
    if (!raw) return undefined;
    const inputs = raw.blocks
      .filter(({ type }) => type === 'input')
      .map(({ label, element, block_id }) => ({
        label: label.text,
        id: element.action_id,
        blockId: block_id,
        raw: element,
      }));
    return { title: raw.title.text, text: textOf(raw.blocks), inputs, raw };
  }

  const actions = {
    /** The modal that a user has open, if any: `{title, text, inputs, raw}`. */
    modal,

    /** A user runs a slash command. Slack names no thread. Returns the envelope, with its `channel`. */
    command({ user = DEFAULT_USER, name, subcommand, text, ...place }) {
      const channel = placeOf({ user, ...place });
      const respond = (reply) =>
        posts.send(channel, contentOf(reply), { visibleTo: reply.response_type === 'in_channel' ? undefined : user });
      const responder = randomUUID();
      responders.set(responder, respond);
      const payload = {
        team_id: TEAM.id,
        channel_id: channel,
        user_id: user,
        user_name: workspace.users.get(user),
        command: name.replace(/^\/?/, '/'),
        text: escapeText([subcommand, text].filter(Boolean).join(' ')),
        api_app_id: BOT.appId,
        response_url: urlOf(`/response/${responder}`),
        trigger_id: newTrigger(user),
      };
      const envelope = socket.push('slash_commands', payload, (ack) => (ack.text || ack.blocks) && respond(ack));
      return Object.assign(envelope, { channel });
    },

    /** A user presses a button. `message` is an id, or an item of messages(): an old one acts as a stale screen. */
    press({ user = DEFAULT_USER, message, label }) {
      const shown = typeof message === 'string' ? posts.ofBot().find(({ id }) => id === message) : message;
      const button = shown?.buttons.find((candidate) => candidate.label.toLowerCase() === label.toLowerCase());
      if (!button) throw new Error(`${user} sees no button "${label}" on that message`);
      const channel = placeOf({ user, channel: shown.channel });
      const envelope = interact('block_actions', user, {
        container: { type: 'message', message_ts: shown.id, channel_id: channel, thread_ts: shown.thread },
        channel: { id: channel },
        message: shown.raw,
        actions: [{ ...button.raw, block_id: button.blockId, action_ts: posts.nextTs() }],
      });
      return Object.assign(envelope, { channel });
    },

    /** A user submits the open modal, with `text` in its one input. */
    submitModal({ user = DEFAULT_USER, text }) {
      const open = modal(user);
      if (!open) throw new Error(`${user} has no modal open`);
      const [{ id, blockId, raw }] = open.inputs;
      const values = { [blockId]: { [id]: { type: raw.type, value: text ?? raw.initial_value ?? null } } };
      return interact('view_submission', user, { view: { ...open.raw, state: { values } } }, (ack) => {
        if (ack.response_action === 'update') modals.set(user, checkView(ack.view));
        else if (ack.response_action !== 'errors') modals.delete(user);
      });
    },
  };

  return {
    actions,
    /** A post to a command's `response_url`. */
    respond: (id, reply) => void (responders.get(id) ?? fail('expired_url'))(reply),
    methods: {
      'views.open'(params) {
        const trigger = triggers.get(params.trigger_id) ?? fail('invalid_trigger_id');
        if (performance.now() - trigger.at > DEADLINE_MS) fail('expired_trigger_id');
        const view = checkView(params.view);
        triggers.delete(params.trigger_id);
        modals.set(trigger.user, view);
        return { view };
      },
    },
  };
}
