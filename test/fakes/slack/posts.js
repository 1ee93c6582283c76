// The workspace's messages. Every change to one is announced as an event.
import { buttonsOf, pingsOf, visibleText } from './content.js';
import { fail, shortId } from './protocol.js';
import { authorFields, BOT, isDm, TEAM } from './workspace.js';

const shown = ({ channel, raw, at, editedAt, visibleTo, files = [], unfurls = false }) => ({
  id: raw.ts,
  channel,
  thread: raw.thread_ts,
  text: visibleText(raw),
  buttons: buttonsOf(raw),
  files: files.map(({ name, data }) => ({ name, data })),
  pings: pingsOf(raw),
  unfurls,
  visibleTo,
  at,
  editedAt,
  raw,
});

export function createPosts(workspace, socket) {
  /** By ts, oldest first: `{channel, raw, at, editedAt, visibleTo, files, unfurls, replies}`. */
  const posts = new Map();
  let lastMicros = 0;

  function nextTs() {
    lastMicros = Math.max(lastMicros + 1, Date.now() * 1000);
    return String(lastMicros).replace(/\d{6}$/, '.$&');
  }

  const emit = (channel, event) =>
    socket.push('events_api', {
      type: 'event_callback',
      team_id: TEAM.id,
      api_app_id: BOT.appId,
      event_id: `Ev${shortId()}`,
      event_time: Math.floor(Date.now() / 1000),
      authorizations: [{ team_id: TEAM.id, user_id: BOT.id, is_bot: true }],
      event: {
        channel,
        event_ts: event.ts ?? nextTs(),
        ...(event.type === 'message' && { channel_type: isDm(channel) ? 'im' : 'channel' }),
        ...event,
      },
    });

  function announceChange({ channel, visibleTo }, change) {
    if (!visibleTo) emit(channel, { type: 'message', hidden: true, ts: nextTs(), ...change });
  }

  /** A message whose `thread` is not in the channel lands at the top level. Its caller announces it. */
  function store(channel, fields, { thread, ...more } = {}) {
    const raw = { type: 'message', ...fields, ts: nextTs(), team: TEAM.id };
    const post = { channel: workspace.channelOf(channel).id, raw, at: performance.now(), replies: new Set(), ...more };
    const parent = posts.get(thread);
    if (parent?.channel === channel) {
      Object.assign(raw, { thread_ts: thread, parent_user_id: parent.raw.user });
      if (!post.visibleTo) parent.replies.add(post);
    }
    posts.set(raw.ts, post);
    return post;
  }

  return {
    nextTs,
    emit,
    store,
    get: (ts) => posts.get(ts),
    inChannel: (channel) => [...posts.values()].filter((post) => post.channel === channel && !post.visibleTo),

    find(channel, ts, error = 'message_not_found') {
      const post = posts.get(ts);
      return workspace.channelOf(channel).id === post?.channel && !post.visibleTo ? post : fail(error);
    },

    /** The bot writes. */
    send(channel, content, options) {
      const post = store(channel, { ...authorFields(BOT), ...content }, options);
      if (!post.visibleTo) emit(channel, post.raw);
      return post;
    },

    change(post, fields) {
      const previous = post.raw;
      Object.assign(post, { raw: { ...previous, ...fields }, editedAt: performance.now() });
      announceChange(post, { subtype: 'message_changed', message: post.raw, previous_message: previous });
    },

    /** A message that has replies leaves a tombstone for them to hang from. */
    remove(post) {
      if (post.replies.size > 0) {
        const { raw: previous } = post;
        const { type, ts } = previous;
        post.raw = { type, ts, subtype: 'tombstone', user: 'USLACKBOT', text: 'This message was deleted.' };
        const message = { ...post.raw, thread_ts: ts };
        return announceChange(post, { subtype: 'message_changed', message, previous_message: previous });
      }
      posts.delete(post.raw.ts);
      posts.get(post.raw.thread_ts)?.replies.delete(post);
      announceChange(post, { subtype: 'message_deleted', deleted_ts: post.raw.ts, previous_message: post.raw });
    },

    ofBot: (where) =>
      [...posts.values()]
        .filter(({ channel, raw }) => raw.user === BOT.id && (!where || where === channel || where === raw.thread_ts))
        .map(shown),
    shownAs: (ts) => (posts.has(ts) ? shown(posts.get(ts)) : undefined),
  };
}
