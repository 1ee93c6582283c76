import type { ChatMember } from 'grammy/types';
import type { Client } from './client.js';
import { movedTo, refusedWith } from './errors.js';

/** Telegram's words for someone whom a chat has never had. */
const NEVER_THERE = /user not found|member not found|PARTICIPANT_ID_INVALID|USER_ID_INVALID/i;

/** A person's standing in a chat. A group that has become a supergroup is asked under its new id. */
export function standingIn({ call }: Client, chat: string, userId: string): Promise<ChatMember> {
  const ask = (id: string): Promise<ChatMember> => call((api, signal) => api.getChatMember(id, Number(userId), signal));
  return ask(chat).catch((error: unknown) => {
    const newId = movedTo(error);
    if (newId === undefined) throw error;
    return ask(newId);
  });
}

export async function isInChat(client: Client, chat: string, userId: string): Promise<boolean> {
  try {
    const member = await standingIn(client, chat, userId);
    return member.status === 'restricted'
      ? member.is_member
      : ['creator', 'administrator', 'member'].includes(member.status);
  } catch (error) {
    if (refusedWith(error, NEVER_THERE)) return false;
    throw error;
  }
}
