import { Routes } from 'discord.js';
import { messageOf } from '../../core/errors.js';
import { DownloadError } from '../channel.js';
import { fetchFile } from '../download.js';
import type { Api } from './api.js';
import { bodiesOf } from './incoming.js';
import * as payloads from './payloads.js';

const CDN_ORIGINS = ['https://cdn.discordapp.com', 'https://media.discordapp.net'];

/** An attachment's URL is signed and expires, so a `ref` names its message, which is read again for a fresh one. */
async function freshUrl(api: Api, ref: string, signal: AbortSignal): Promise<URL> {
  const [, channelId, messageId, id] = /^(\d+)\/(\d+)\/(\d+)$/.exec(ref) ?? [];
  if (!channelId || !messageId) throw new Error('This is not a Discord attachment.');
  const message = await api.get(Routes.channelMessage(channelId, messageId), payloads.message, { signal });
  const attachment = bodiesOf(message)
    .flatMap(({ attachments }) => attachments)
    .find((candidate) => candidate.id === id);
  if (!attachment) throw new Error('The file was removed from its message.');
  return new URL(attachment.url);
}

export async function downloadAttachment(
  api: Api,
  apiUrl: string,
  ref: string,
  maxBytes: number,
  signal: AbortSignal,
): Promise<Uint8Array> {
  const url = await freshUrl(api, ref, signal).catch((error: unknown) => {
    throw new DownloadError('unreadable', messageOf(error));
  });
  if (![...CDN_ORIGINS, new URL(apiUrl).origin].includes(url.origin)) {
    throw new DownloadError('unreadable', `The file is at ${url.origin}, which is not Discord's.`);
  }
  return fetchFile(url.href, maxBytes, { signal, redirect: 'error' });
}
