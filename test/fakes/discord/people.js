// What people see in Discord, and what they can do there.
import { buttonsOf, FLAG, MESSAGE } from './content.js';
import { BOT, CHANNEL, CHANNELS, FORUM_ID, locate, OTHER_BOT, USERS } from './guild.js';
import { INTERACTION } from './interactions.js';

const [DEFAULT_USER] = Object.keys(USERS);
const [DEFAULT_CHANNEL] = Object.keys(CHANNELS);

export const WEBHOOK = { id: '900000000000000777', username: 'Alertmanager', bot: true };

export function createPeople({ guild, posts, channels, interactions }) {
  let lastEditMs = 0;

  /** The channel a user acts in. A user who is new joins the guild; a message's id as `thread` starts its thread. */
  function placeOf({ user, channel = DEFAULT_CHANNEL, thread, dm }) {
    if (!guild.users.has(user)) guild.addUser(user, `user-${user}`);
    if (dm) return guild.dmWith(user);
    if (!thread || guild.channels.has(thread)) return guild.channelOf(thread ?? channel);
    if (!posts.all.has(thread)) throw new Error(`no thread ${thread}`);
    // Discord suggests the start of the message as the thread's name.
    const { channel_id: parent, content } = posts.all.get(thread).raw;
    return channels.startThread({ channel: parent, message: thread, name: content.slice(0, 40) || 'thread' }, user);
  }

  const shown = (post) => ({
    ...post,
    id: post.raw.id,
    ...locate(guild.channelOf(post.raw.channel_id)),
    text: post.raw.content,
    buttons: buttonsOf(post.raw).map((button) => ({ label: button.label, id: button.custom_id })),
    files: post.raw.attachments.map(({ id, filename }) => ({ name: filename, data: posts.uploads.get(id) })),
    unfurls: !(post.raw.flags & FLAG.suppressEmbeds),
  });

  function messages(where) {
    const isThere = (id) => where === undefined || where === id || where === guild.channelOf(id).parent_id;
    return [...posts.all.values()]
      .filter(({ raw }) => raw.author.id === BOT.id && raw.type !== MESSAGE.threadStarter && isThere(raw.channel_id))
      .map(shown);
  }

  function modal(user = DEFAULT_USER) {
    const raw = interactions.modals.get(user)?.raw;
    const inputs = raw?.components.map(({ label, component }) => ({ label, value: component.value }));
    return raw && { title: raw.title, text: inputs.map(({ label }) => label).join('\n'), inputs, raw };
  }

  return {
    /**
     * The bot's messages in a channel (its threads included), a thread, or everywhere: `{id, channel, thread, text,
     * buttons, files, visibleTo, allowedMentions, pings, unfurls, at, editedAt, raw}`.
     */
    messages,
    /** One of them, by its id. */
    message: (id) => (posts.all.has(id) ? shown(posts.all.get(id)) : undefined),
    /** The modal a user has open, if any: `{title, text, inputs, raw}`. */
    modal,
    /** 'typing' while the indicator shows in a channel or thread. */
    status: (where) => (performance.now() - posts.typingAt.get(where) < 10_000 ? 'typing' : undefined),
    archiveThread: (id) => void posts.setArchived(guild.channelOf(id), true),
    /** Its author edits a message. No two edits have the same time. */
    editMessage(id, text) {
      lastEditMs = Math.max(lastEditMs + 1, Date.now());
      posts.edit(posts.all.get(id), { content: text, edited_timestamp: new Date(lastEditMs).toISOString() });
    },
    /** Discord adds the preview of a link to a message. */
    previewLink: (id, url) => void posts.edit(posts.all.get(id), { embeds: [{ url, title: 'A preview' }] }),
    deleteMessage: posts.remove,
    deleteThread: channels.deleteThread,

    /**
     * A user writes, or another bot if `bot` is set, or a webhook if it is 'webhook'.
     * `files` are `{name, data}`, and `fields` are laid over the raw
     * message. The returned `thread` is where an answer goes: a thread has the id of its first message.
     * With a `title`, the message opens a post in the forum.
     */
    say({ user = DEFAULT_USER, text = '', mention, bot, replyTo, files = [], fields, title, ...place }) {
      const channel = title ? channels.addThread(guild.nextId(), FORUM_ID, title) : placeOf({ user, ...place });
      const { raw, at } = posts.add(channel.id, bot ? OTHER_BOT.id : user, {
        content: mention ? `<@${BOT.id}> ${text}`.trim() : text,
        attachments: files.map(({ name, data }) => posts.attach({ filename: name, data })),
        ...posts.replyFields(channel.id, replyTo && { message_id: replyTo }),
        ...(title && { id: channel.id }),
        ...(bot === 'webhook' && { author: WEBHOOK, webhook_id: WEBHOOK.id }),
        ...fields,
      });
      const thread = channel.type === CHANNEL.text ? raw.id : channel.id;
      return { id: raw.id, channel: locate(channel).channel, thread, user: raw.author.id, at };
    },

    /**
     * A user runs a registered slash command, and `text` fills its option. Like press() and submitModal(), it returns
     * `{id, channel, at}`, which gains `ackedAt` and `response`.
     */
    command({ user = DEFAULT_USER, name, text, ...place }) {
      const definition = interactions.commands().find((known) => known.name === name);
      if (!definition) throw new Error(`/${name} is not registered`);
      const [option] = definition.options ?? [];
      if (text ? !option : option?.required) throw new Error(`/${name} ${text ? 'takes no' : 'needs a'} text`);
      const options = text ? [{ name: option.name, type: option.type, value: text }] : undefined;
      return interactions.start(INTERACTION.command, user, placeOf({ user, ...place }), { name, options });
    },

    /** A user presses a button. `message` is an id, or an item of messages(): an old one acts as a stale screen. */
    press({ user = DEFAULT_USER, message, label }) {
      const { buttons, raw } = typeof message === 'string' ? shown(posts.all.get(message)) : message;
      const button = buttons.find((candidate) => candidate.label.toLowerCase() === label.toLowerCase());
      if (!button) throw new Error(`that message has no button "${label}"`);
      const channel = placeOf({ user, channel: raw.channel_id });
      return interactions.start(INTERACTION.component, user, channel, { custom_id: button.id });
    },

    /** A user submits the open modal, with `text` in its input. */
    submitModal({ user = DEFAULT_USER, text }) {
      const open = interactions.modals.get(user);
      if (!open) throw new Error(`${user} has no modal open`);
      interactions.modals.delete(user);
      const components = open.raw.components.map(({ type, component }) => ({
        type,
        component: { type: component.type, custom_id: component.custom_id, value: text ?? component.value ?? '' },
      }));
      const data = { custom_id: open.raw.custom_id, components };
      return interactions.start(INTERACTION.modalSubmit, user, guild.channelOf(open.channel), data);
    },
  };
}
