// What people do with messages.
import { randomUUID } from 'node:crypto';
import { escapeText } from './content.js';
import { authorFields, BOT, DEFAULT_CHANNEL, DEFAULT_USER, isDm, OTHER_BOT, WEBHOOK } from './workspace.js';

function senderFields({ user, bot, viaApp }) {
  if (bot === 'webhook')
    return { subtype: 'bot_message', bot_id: WEBHOOK.botId, app_id: WEBHOOK.appId, username: WEBHOOK.name };
  if (bot) return authorFields(OTHER_BOT);
  return viaApp ? { ...authorFields(OTHER_BOT), user } : { user, client_msg_id: randomUUID() };
}

export function createPeople(workspace, posts, files) {
  /** The id of the channel that a user acts in: their DM, the one named, that of `thread`, or the first. */
  function placeOf({ user, channel, thread, dm }) {
    const own = workspace.join(user);
    if (thread && !posts.get(thread)) throw new Error(`no thread ${thread}`);
    return dm ? own : (channel ?? posts.get(thread)?.channel ?? DEFAULT_CHANNEL);
  }

  function announceMention({ channel, raw }) {
    if (!isDm(channel) && raw.text.includes(`<@${BOT.id}>`)) posts.emit(channel, { ...raw, type: 'app_mention' });
  }

  const actions = {
    /**
     * A user writes, through the other bot's app if `viaApp` is set. With `bot` that bot writes instead, and with
     * `bot: 'webhook'` an incoming webhook or a workflow. The returned `thread` is where a threaded answer goes.
     * `files` are `{name, data}`, and `fields` are laid over the message as Slack sends it.
     * A mention comes as `message` and then `app_mention`, or the other way round with `mentionFirst`.
     */
    say({
      user = DEFAULT_USER,
      text = '',
      mention,
      mentionFirst,
      bot,
      viaApp,
      files: attached = [],
      fields,
      ...place
    }) {
      const message = {
        ...senderFields({ user, bot, viaApp }),
        text: escapeText(mention ? `<@${BOT.id}> ${text}`.trim() : text),
        ...(attached.length > 0 && { subtype: 'file_share', files: attached.map(files.add) }),
        ...fields,
      };
      const post = posts.store(placeOf({ user, ...place }), message, { thread: place.thread });
      const { channel, raw, at } = post;
      if (mentionFirst) announceMention(post);
      posts.emit(channel, raw);
      if (!mentionFirst) announceMention(post);
      return { id: raw.ts, channel, thread: raw.thread_ts ?? raw.ts, user: raw.user, at };
    },

    /** Its author edits a message. A mention in it is announced again. */
    editMessage(id, text) {
      const post = posts.get(id);
      posts.change(post, { text: escapeText(text), edited: { user: post.raw.user, ts: posts.nextTs() } });
      announceMention(post);
    },

    /** Slack adds the preview of a link to a message. */
    previewLink: (id, url) => posts.change(posts.get(id), { attachments: [{ from_url: url, text: 'A preview' }] }),

    deleteMessage: (id) => posts.remove(posts.get(id)),

    /** A user presses the stop button that comes with a thread's status. */
    pressStop: ({ user = DEFAULT_USER, thread }) =>
      posts.emit(placeOf({ user, thread }), { type: 'agent_session_stopped', user, thread_ts: thread }),
  };

  return { placeOf, actions };
}
