// The one server that the bot is in: its people, roles, channels and threads, and the DMs beside it.
import { fail } from './errors.js';

export const GUILD_ID = '100000000000000001';
/** Its id is also the application's, and `role` is the managed role that Discord makes for it. */
export const BOT = { id: '200000000000000001', name: 'agatebot', role: '500000000000000001' };
export const OTHER_BOT = { id: '200000000000000002', name: 'otherbot', role: '500000000000000002' };
export const USERS = { '300000000000000001': 'alice', '300000000000000002': 'bob', '300000000000000003': 'carol' };
export const CHANNELS = { '400000000000000001': 'general', '400000000000000002': 'random' };

/** Roles that people can be given. */
export const STAFF = { id: '500000000000000003', name: 'staff' };
export const NO_BOT = { id: '500000000000000004', name: 'No bot' };
export const FORUM_ID = '400000000000000003';

export const CHANNEL = { text: 0, dm: 1, thread: 11, forum: 15 };
const EPOCH = 1_420_070_400_000;

/** A channel or thread as tests name it. */
export const locate = ({ id, type, parent_id: parent }) =>
  type === CHANNEL.thread ? { channel: parent, thread: id } : { channel: id, thread: undefined };

export function createGuild() {
  const users = new Map();
  const channels = new Map();
  const dms = new Map();
  let lastId = 0n;

  function nextId() {
    const now = BigInt(Date.now() - EPOCH) << 22n;
    lastId = now > lastId ? now : lastId + 1n;
    return String(lastId);
  }

  function addUser(id, name, bot) {
    users.set(id, { id, username: name, global_name: bot ? null : name, ...(bot && { bot }) });
  }

  function addChannel(fields) {
    const channel = { last_message_id: null, ...fields };
    channels.set(channel.id, channel);
    return channel;
  }

  for (const [id, name] of Object.entries(USERS)) addUser(id, name);
  for (const { id, name } of [BOT, OTHER_BOT]) addUser(id, name, true);
  for (const [id, name] of Object.entries(CHANNELS)) addChannel({ id, type: CHANNEL.text, guild_id: GUILD_ID, name });
  addChannel({ id: FORUM_ID, type: CHANNEL.forum, guild_id: GUILD_ID, name: 'help' });

  const userOf = (id) => users.get(id) ?? fail(404, 10013, 'Unknown User');
  const ofType = (wanted) => [...channels.values()].filter(({ type }) => type === wanted);

  return {
    users,
    channels,
    nextId,
    addUser,
    addChannel,
    userOf,
    channelOf: (id) => channels.get(id) ?? fail(404, 10003, 'Unknown Channel'),

    dmWith(user) {
      if (!dms.has(user)) dms.set(user, addChannel({ id: nextId(), type: CHANNEL.dm, recipients: [userOf(user)] }));
      return dms.get(user);
    },

    /** What a new session is told. It hears of no DM and no archived thread. */
    describe: () => ({
      id: GUILD_ID,
      name: 'example',
      roles: [
        ...[BOT, OTHER_BOT].map(({ id, name, role }) => ({ id: role, name, managed: true, tags: { bot_id: id } })),
        STAFF,
        NO_BOT,
      ],
      channels: [...ofType(CHANNEL.text), ...ofType(CHANNEL.forum)],
      threads: ofType(CHANNEL.thread).filter((thread) => !thread.thread_metadata.archived),
    }),
  };
}
