// The Web API's methods that read messages.
import { fail, isTrue } from './protocol.js';

const cursorOf = (post) => (post ? Buffer.from(`next_ts:${post.raw.ts}`).toString('base64') : '');

/** A message as history shows it: with its thread's summary, and its metadata's payload only on request. */
function onWire({ raw, replies }, params) {
  const latest = [...replies].at(-1);
  return {
    ...raw,
    ...(latest && { thread_ts: raw.ts, reply_count: replies.size, latest_reply: latest.raw.ts }),
    ...(raw.metadata && !isTrue(params.include_all_metadata) && { metadata: { event_type: raw.metadata.event_type } }),
  };
}

/** The cursor names a page's first message, so new messages do not shift it. */
function pageOf(candidates, params, head = []) {
  const { oldest = 0, latest = Number.POSITIVE_INFINITY, cursor, limit = 100 } = params;
  const before = (a, b) => (isTrue(params.inclusive) ? Number(a) <= Number(b) : Number(a) < Number(b));
  const inRange = candidates.filter(({ raw }) => before(oldest, raw.ts) && before(raw.ts, latest));
  const start = cursor ? inRange.findIndex((post) => cursorOf(post) === cursor) : 0;
  if (start < 0) fail('invalid_cursor');
  const end = start + Math.min(Number(limit), 1000);
  return {
    messages: [...head, ...inRange.slice(start, end)].map((post) => onWire(post, params)),
    has_more: end < inRange.length,
    response_metadata: { next_cursor: cursorOf(inRange[end]) },
  };
}

export const createHistory = (workspace, posts) => ({
  'conversations.history'(params) {
    const all = posts.inChannel(workspace.channelOf(params.channel).id);
    const topLevel = all.filter(({ raw }) => !raw.thread_ts || raw.subtype === 'thread_broadcast');
    if (!params.oldest || params.latest) return pageOf(topLevel.reverse(), params);
    // Given `oldest` alone, Slack pages from the old end. Each page still has its newest message first.
    const page = pageOf(topLevel, params);
    return { ...page, messages: page.messages.reverse() };
  },
  'conversations.replies'(params) {
    // The root heads every page, whatever the range.
    const root = posts.find(params.channel, params.ts, 'thread_not_found');
    return pageOf([...root.replies], params, [root]);
  },
});
