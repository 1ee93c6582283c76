// The Web API's methods that write: messages, reactions and a thread's status.
import { contentOf } from './content.js';
import { fail, isFalse, lengthOf } from './protocol.js';
import { BOT } from './workspace.js';

const STATUSES = ['active', 'processing', 'suspended', 'closed'];

export function createChat(workspace, posts) {
  function ownPost({ channel, ts }, error) {
    const post = posts.find(channel, ts);
    return post.raw.user === BOT.id ? post : fail(error);
  }

  function react({ channel, timestamp, name }, adding) {
    const { raw } = posts.find(channel, timestamp);
    const { reactions = [] } = raw;
    const others = reactions.filter((reaction) => reaction.name !== name);
    const present = others.length < reactions.length;
    if (adding === present) fail(adding ? 'already_reacted' : 'no_reaction');
    raw.reactions = adding ? [...others, { name, users: [BOT.id], count: 1 }] : others;
  }

  return {
    'chat.postMessage'(params) {
      const unfurls = !isFalse(params.unfurl_links) || !isFalse(params.unfurl_media);
      // A user's id stands for their DM with the bot.
      const to = workspace.users.has(params.channel) ? workspace.join(params.channel) : params.channel;
      const { channel, raw } = posts.send(to, contentOf(params), { thread: params.thread_ts, unfurls });
      return { channel, ts: raw.ts, message: raw };
    },
    'chat.postEphemeral'(params) {
      if (!workspace.users.has(params.user)) fail('user_not_in_channel');
      const { raw } = posts.send(params.channel, contentOf(params), {
        thread: params.thread_ts,
        visibleTo: params.user,
      });
      return { message_ts: raw.ts };
    },
    'chat.update'(params) {
      const post = ownPost(params, 'cant_update_message');
      if (lengthOf(params.text) > 4000) fail('msg_too_long');
      posts.change(post, { ...contentOf(params), edited: { user: BOT.botId, ts: posts.nextTs() } });
      return { channel: post.channel, ts: post.raw.ts, text: post.raw.text, message: post.raw };
    },
    'chat.delete'(params) {
      posts.remove(ownPost(params, 'cant_delete_message'));
      return { channel: params.channel, ts: params.ts };
    },
    'reactions.add': (params) => react(params, true),
    'reactions.remove': (params) => react(params, false),
    // A status stays until it is replaced: posting in the thread does not clear it.
    'agents.sessions.setStatus'({ channel_id, thread_ts, status }) {
      if (!STATUSES.includes(status)) fail('invalid_arguments');
      posts.find(channel_id, thread_ts, 'invalid_thread_ts').status = status;
    },
  };
}
