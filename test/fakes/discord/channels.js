// The REST routes under /channels.
import { FLAG, MESSAGE } from './content.js';
import { checkLength, fail, invalid } from './errors.js';
import { INTENT } from './gateway.js';
import { BOT, CHANNEL, GUILD_ID } from './guild.js';

const NONCE_LIFE_MS = 2 * 60_000;
const ONE_MESSAGE = '/channels/:channel/messages/:message';

export function createChannels({ guild, gateway, posts }) {
  const nonces = new Map();

  function addThread(id, parent, name, owner) {
    const fields = { id, type: CHANNEL.thread, guild_id: GUILD_ID, parent_id: parent, owner_id: owner };
    const thread = guild.addChannel({ ...fields, name, thread_metadata: { archived: false } });
    gateway.dispatch('THREAD_CREATE', (intents) => intents & INTENT.guilds && thread);
    return thread;
  }

  /** Its messages go with it, and get no events of their own. */
  function deleteThread(id) {
    const { type, parent_id } = guild.channelOf(id);
    guild.channels.delete(id);
    for (const { raw } of posts.all.values()) if (raw.channel_id === id) posts.all.delete(raw.id);
    gateway.dispatch(
      'THREAD_DELETE',
      (intents) => intents & INTENT.guilds && { id, type, parent_id, guild_id: GUILD_ID },
    );
  }

  function startThread({ channel, message, name }, owner = BOT.id) {
    if (guild.channelOf(channel).type !== CHANNEL.text) fail(400, 50024, 'Cannot execute action on this channel type');
    const origin = posts.find(channel, message).raw;
    if (origin.flags & FLAG.hasThread) fail(400, 160004, 'A thread has already been created for this message');
    checkLength(name?.trim(), 100, 'name', { required: true });
    const thread = addThread(message, channel, name);
    // The thread's own history opens with an empty message that points at the real one.
    posts.add(thread.id, owner, { type: MESSAGE.threadStarter, referenced_message: { ...origin } });
    origin.flags |= FLAG.hasThread;
    return thread;
  }

  function startPost({ channel, name, message }) {
    if (guild.channelOf(channel).type !== CHANNEL.forum) fail(400, 50024, 'Cannot execute action on this channel type');
    checkLength(name?.trim(), 100, 'name', { required: true });
    const content = posts.contentOf(message);
    const thread = addThread(guild.nextId(), channel, name, BOT.id);
    posts.add(thread.id, BOT.id, { ...content, id: thread.id }, { allowedMentions: message.allowed_mentions });
    return thread;
  }

  function createMessage(params) {
    const { channel, nonce, allowed_mentions: allowedMentions } = params;
    if (guild.channelOf(channel).type === CHANNEL.forum) fail(400, 50008, 'Cannot send messages in a non-text channel');
    checkLength(nonce, 25, 'nonce');
    const earlier = nonces.get(nonce);
    if (params.enforce_nonce && Date.now() < earlier?.expiresAt) return earlier.raw;
    const fields = { ...posts.contentOf(params), ...posts.replyFields(channel, params.message_reference) };
    const { raw } = posts.add(channel, BOT.id, fields, { allowedMentions });
    if (nonce) nonces.set(nonce, { raw, expiresAt: Date.now() + NONCE_LIFE_MS });
    return raw;
  }

  /** A message that the bot may change. */
  function own({ channel, message }) {
    const post = posts.find(channel, message);
    if (post.raw.author.id !== BOT.id) fail(403, 50005, 'Cannot edit a message authored by another user');
    if (guild.channelOf(channel).thread_metadata?.archived) fail(400, 50083, 'Thread is archived');
    return post;
  }

  function editMessage(params) {
    const post = own(params);
    return posts.edit(post, posts.contentOf(params, post.raw), params.allowed_mentions);
  }

  /** Newest first, whichever end the page is taken from. */
  function listMessages({ channel, limit = 50, before, after }) {
    const { id } = guild.channelOf(channel);
    if (!(limit >= 1 && limit <= 100)) invalid('limit', 'NUMBER_TYPE_MAX', 'int value should be between 1 and 100.');
    const all = posts.inChannel(id).flatMap(({ raw, visibleTo }) => (visibleTo ? [] : raw));
    const page = after
      ? all.filter((raw) => BigInt(raw.id) > BigInt(after)).slice(0, Number(limit))
      : all.filter((raw) => !before || BigInt(raw.id) < BigInt(before)).slice(-limit);
    return page.reverse();
  }

  function typing({ channel }) {
    posts.typingAt.set(guild.channelOf(channel).id, performance.now());
  }

  return {
    addThread,
    startThread,
    deleteThread,
    routes: {
      getChannel: ['GET /channels/:channel', (p) => guild.channelOf(p.channel)],
      editChannel: ['PATCH /channels/:channel', (p) => posts.setArchived(guild.channelOf(p.channel), p.archived)],
      typing: ['POST /channels/:channel/typing', typing],
      listMessages: ['GET /channels/:channel/messages', listMessages],
      createMessage: ['POST /channels/:channel/messages', createMessage],
      getMessage: [`GET ${ONE_MESSAGE}`, (p) => posts.find(p.channel, p.message).raw],
      editMessage: [`PATCH ${ONE_MESSAGE}`, editMessage],
      deleteMessage: [`DELETE ${ONE_MESSAGE}`, (p) => posts.remove(own(p).raw.id)],
      startPost: ['POST /channels/:channel/threads', startPost],
      startThread: [`POST ${ONE_MESSAGE}/threads`, startThread],
    },
  };
}
