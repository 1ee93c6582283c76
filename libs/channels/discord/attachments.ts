import { Routes } from 'discord.js';
import { messageOf } from '../../core/errors.js';
import { backoffMs, pause } from '../../core/time.js';
import { type Channel, DownloadError, SendError } from '../channel.js';
import type { Backoff } from '../connection.js';
import { fetchFile } from '../download.js';
import type { Api } from './api.js';
import * as payloads from './payloads.js';
import { remember } from './recent.js';
import { bodiesOf } from './visible.js';

const CDN_ORIGINS = ['https://cdn.discordapp.com', 'https://media.discordapp.net'];
const MAX_URLS = 1000;
const MAX_ATTEMPTS = 4;

/**
 * An attachment's URL is signed and expires, so a `ref` names its message instead. The URL that came with the message
 * is tried first. If that is unknown or fails, the message is read again, once for all of its files.
 */
export interface Attachments extends Pick<Channel, 'download'> {
  /** Keeps the URLs of a message's files, and of those of the message that it replies to. */
  note(message: payloads.Message): void;
}

export const refOf = ({ channel_id, id }: payloads.Post, attachmentId: string): string =>
  `${channel_id}/${id}/${attachmentId}`;

export function createAttachments(api: Api, apiUrl: string, backoff: Backoff): Attachments {
  const urls = new Map<string, string>();

  function note(message: payloads.Message): void {
    for (const post of message.referenced_message ? [message, message.referenced_message] : [message]) {
      const attachments = bodiesOf(post).flatMap((body) => body.attachments);
      for (const { id, url } of attachments) remember(urls, refOf(post, id), url, MAX_URLS);
    }
  }

  /** Waits out a rate limit or a short outage. */
  async function readMessage(channelId: string, messageId: string, signal: AbortSignal): Promise<payloads.Message> {
    for (let attempt = 1; ; attempt++) {
      try {
        return await api.get(Routes.channelMessage(channelId, messageId), payloads.message, { signal });
      } catch (error) {
        if (!(error instanceof SendError) || error.failure.kind !== 'retry' || attempt === MAX_ATTEMPTS) throw error;
        await pause(error.failure.afterMs ?? backoffMs(attempt, backoff.baseMs, backoff.capMs), signal);
        if (signal.aborted) throw error;
      }
    }
  }

  async function freshUrl(ref: string, signal: AbortSignal): Promise<string> {
    const [, channelId, messageId] = /^(\d+)\/(\d+)\/\d+$/.exec(ref) ?? [];
    if (!channelId || !messageId) throw new Error('This is not a Discord attachment.');
    urls.delete(ref);
    note(await readMessage(channelId, messageId, signal));
    const url = urls.get(ref);
    if (!url) throw new Error('The file was removed from its message.');
    return url;
  }

  async function fetchFrom(url: string, maxBytes: number, signal: AbortSignal): Promise<Uint8Array> {
    const origin = URL.canParse(url) ? new URL(url).origin : 'an address';
    if (![...CDN_ORIGINS, new URL(apiUrl).origin].includes(origin)) {
      throw new DownloadError('unreadable', `The file is at ${origin}, which is not Discord's.`);
    }
    return fetchFile(url, maxBytes, { signal, redirect: 'error' });
  }

  return {
    note,
    async download({ ref }, maxBytes, signal) {
      const known = urls.get(ref);
      try {
        if (known) return await fetchFrom(known, maxBytes, signal);
      } catch (error) {
        if (signal.aborted || (error instanceof DownloadError && error.kind === 'too_large')) throw error;
      }
      const url = await freshUrl(ref, signal).catch((error: unknown) => {
        throw new DownloadError('unreadable', messageOf(error));
      });
      return fetchFrom(url, maxBytes, signal);
    },
  };
}
