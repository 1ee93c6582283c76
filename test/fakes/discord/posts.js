// Every message that was written, by anyone. A post is `{raw, at, editedAt, visibleTo, allowedMentions, pings}`.
import { checkMessage, FLAG, MESSAGE, pingsOf } from './content.js';
import { fail, invalid } from './errors.js';
import { INTENT } from './gateway.js';
import { BOT } from './guild.js';

const BLANK = { content: '', embeds: [], components: [], attachments: [], flags: 0 };

export function createPosts({ guild, gateway, cdnUrl }) {
  const all = new Map();
  /** The ids of each channel's posts, those that have been deleted included. */
  const idsIn = new Map();
  const uploads = new Map();
  const typingAt = new Map();
  /** Stands for the signature in an attachment's URL. */
  let signature = 1;

  function announce(type, { raw, visibleTo }) {
    const { guild_id: guildId } = guild.channelOf(raw.channel_id);
    gateway.dispatch(type, (intents) => {
      // The bot's own ephemeral message comes back as a DM would, with no `guild_id`, wherever it was shown.
      if (visibleTo || !guildId) return intents & INTENT.directMessages ? raw : undefined;
      if (!(intents & INTENT.guildMessages)) return undefined;
      const readable = intents & INTENT.messageContent || [raw.author, ...raw.mentions].some(({ id }) => id === BOT.id);
      return { ...raw, ...(!readable && BLANK), guild_id: guildId, member: { nick: null } };
    });
  }

  function setMentions(post, allowedMentions) {
    Object.assign(post, { allowedMentions, pings: pingsOf(post.raw, allowedMentions) });
    post.raw.mentions = post.pings.flatMap((id) => guild.users.get(id) ?? []);
  }

  function setArchived(thread, archived) {
    thread.thread_metadata.archived = archived;
    gateway.dispatch('THREAD_UPDATE', (intents) => intents & INTENT.guilds && thread);
    return thread;
  }

  function attach({ filename, data }) {
    const id = guild.nextId();
    uploads.set(id, data);
    const url = `${cdnUrl()}/attachments/${id}/${encodeURIComponent(filename)}?hm=${signature}`;
    return { id, filename, size: data.length, url };
  }

  function download(path) {
    const [, id, signed] = /^\/attachments\/(\d+)\/.*\?hm=(\d+)$/.exec(path) ?? [];
    return Number(signed) === signature ? uploads.get(id) : undefined;
  }

  function expireUrls() {
    signature++;
    for (const file of [...all.values()].flatMap(({ raw }) => raw.attachments)) {
      file.url = file.url.replace(/\d+$/, signature);
    }
  }

  /** Deletes messages of one channel. Several at once, as a moderator's purge does, make a single event. */
  function remove(...ids) {
    const { id: channelId, guild_id: guildId } = guild.channelOf(all.get(ids[0]).raw.channel_id);
    for (const id of ids) all.delete(id);
    const [type, which] = ids.length > 1 ? ['MESSAGE_DELETE_BULK', { ids }] : ['MESSAGE_DELETE', { id: ids[0] }];
    const intent = guildId ? INTENT.guildMessages : INTENT.directMessages;
    gateway.dispatch(type, (intents) => intents & intent && { ...which, channel_id: channelId, guild_id: guildId });
  }

  return {
    /** By id, oldest first. */
    all,
    inChannel: (id) => (idsIn.get(id) ?? []).flatMap((each) => all.get(each) ?? []),
    uploads,
    typingAt,
    attach,
    download,
    expireUrls,
    remove,
    setArchived,

    find(channel, id) {
      const post = all.get(id);
      const isThere = guild.channelOf(channel).id === post?.raw.channel_id && !post.visibleTo;
      return isThere ? post : fail(404, 10008, 'Unknown Message');
    },

    /** The checked content of the bot's new message, or of its edit of `previous`, where absent fields stay. */
    contentOf(params, previous = BLANK) {
      const field = (key) => params[key] ?? previous[key];
      const content = {
        content: field('content').trim(),
        components: field('components'),
        attachments: [...previous.attachments, ...(params.files ?? []).map(attach)],
        flags: (field('flags') & ~FLAG.loading) | (previous.flags & (FLAG.ephemeral | FLAG.hasThread)),
      };
      checkMessage(content);
      return content;
    },

    replyFields(channel, reference) {
      const target = all.get(reference?.message_id)?.raw;
      if (target?.channel_id === channel) {
        return { type: MESSAGE.reply, referenced_message: { ...target, referenced_message: undefined } };
      }
      if (!reference || reference.fail_if_not_exists === false) return {};
      return invalid('message_reference', 'MESSAGE_REFERENCE_UNKNOWN_MESSAGE', 'Unknown message');
    },

    add(channelId, author, fields, { visibleTo, allowedMentions } = {}) {
      const channel = guild.channelOf(channelId);
      const stamp = { id: guild.nextId(), channel_id: channelId, author: guild.userOf(author) };
      const raw = { type: MESSAGE.plain, edited_timestamp: null, ...BLANK, ...stamp, ...fields };
      const post = { raw, at: performance.now(), visibleTo };
      setMentions(post, allowedMentions);
      all.set(raw.id, post);
      if (!idsIn.has(channelId)) idsIn.set(channelId, []);
      idsIn.get(channelId).push(raw.id);
      if (!visibleTo) channel.last_message_id = raw.id;
      if (channel.thread_metadata?.archived) setArchived(channel, false);
      if (author === BOT.id) typingAt.delete(channelId);
      announce('MESSAGE_CREATE', post);
      return post;
    },

    edit(post, fields, allowedMentions) {
      Object.assign(post, { raw: { ...post.raw, ...fields }, editedAt: performance.now() });
      setMentions(post, allowedMentions);
      announce('MESSAGE_UPDATE', post);
      return post.raw;
    },
  };
}
