import type { Address } from '../core/address.js';
import type { Store } from './store.js';

// Where the threads that Agate has opened itself stand in their chats.

type Post = Pick<Address, 'platform' | 'chat'> & { sessionId: string; messageId: string };

/** The id of the post with which a session's thread begins. There is none until something has been said in it. */
export async function rootOf(
  { prisma }: Store,
  { platform, chat }: Address,
  sessionId: string,
): Promise<string | undefined> {
  const where = { sessionId, platform, chat, isRoot: true };
  return (await prisma.threadPost.findFirst({ where, orderBy: { postedAt: 'desc' } }))?.messageId;
}

async function record({ prisma }: Store, post: Post, isRoot: boolean): Promise<void> {
  const { platform, chat, sessionId, messageId } = post;
  await prisma.threadPost.createMany({ data: { platform, chat, sessionId, messageId, isRoot }, skipDuplicates: true });
}

/** With `namesThread`, the messenger knows the thread by the id of its root, and so the session does too. */
export async function recordRoot(store: Store, root: Post, namesThread: boolean): Promise<void> {
  const { sessionId, messageId } = root;
  if (namesThread) await store.prisma.session.updateMany({ where: { id: sessionId }, data: { thread: messageId } });
  await record(store, root, true);
}

export const recordReply = (store: Store, reply: Post): Promise<void> => record(store, reply, false);

/** The session of the own thread to which this post belongs, if it belongs to one. */
export async function ownThreadOf(
  { prisma }: Store,
  { platform, chat }: Address,
  messageId: string,
): Promise<string | undefined> {
  return (await prisma.threadPost.findFirst({ where: { platform, chat, messageId } }))?.sessionId;
}
