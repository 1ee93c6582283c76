import type { Address } from '../../core/address.js';
import { withDeadline } from '../../core/time.js';
import { type Attachment, DownloadError, type FilePart, SendError } from '../channel.js';
import { fetchFile } from '../download.js';
import { refusesBlocks } from './content.js';
import type { Slack } from './context.js';
import { failUnsent, toSendError } from './failures.js';
import { escapeText } from './render.js';
import { File } from './wire.js';

const SLACK_HOST = /(?:^|\.)slack(?:-gov)?\.com$/;
const SCOPE_FIX = 'Add the scope files:read under OAuth & Permissions, then reinstall the app.';

/** Sends a file's bytes, which shows nothing in the chat yet, and returns its id. */
async function stage({ web, timing }: Slack, { name, data }: FilePart): Promise<string> {
  if (data.length === 0) throw new SendError({ kind: 'permanent' }, 'Slack takes no empty files.');
  const { file_id, upload_url } = await web.files.getUploadURLExternal({ filename: name, length: data.length });
  if (!file_id || !upload_url) throw new Error('Slack gave no address to upload to.');
  const response = await fetch(upload_url, {
    method: 'POST',
    headers: { 'content-type': 'application/octet-stream' },
    body: data,
    signal: AbortSignal.timeout(timing.uploadMs),
  });
  await response.body?.cancel();
  if (response.ok) return file_id;
  throw new SendError(
    { kind: response.status === 413 ? 'permanent' : 'retry' },
    `The upload got HTTP ${response.status}.`,
  );
}

/** Returns the file's id, since Slack makes the message later and does not name it. */
export async function upload(slack: Slack, to: Address, part: FilePart, attemptId: string, note = ''): Promise<string> {
  const id = await stage(slack, part).catch(failUnsent);
  const share = (more: object): Promise<unknown> =>
    slack.web.files.completeUploadExternal({
      files: [{ id, title: part.name }],
      channel_id: to.chat,
      thread_ts: to.thread,
      ...more,
    });
  // A file's message takes no metadata, so the attempt's id travels as the id of its caption.
  const caption = { type: 'plain_text', text: escapeText(`${part.name} ${note}`.trim()) };
  await share({ blocks: [{ type: 'context', block_id: attemptId, elements: [caption] }] }).catch((error: unknown) => {
    if (!refusesBlocks(error)) throw error;
    return share({});
  });
  return id;
}

/** A file that lives in another service, such as Google Drive, has that service's address. */
export function mayHoldToken(url: string, apiUrl: string): boolean {
  if (!URL.canParse(url)) return false;
  const { origin, protocol, hostname } = new URL(url);
  return origin === new URL(apiUrl).origin || (protocol === 'https:' && SLACK_HOST.test(hostname));
}

const isWebPage = (data: Uint8Array): boolean =>
  /^\s*<(?:!doctype html|html)/i.test(new TextDecoder().decode(data.subarray(0, 100)));

/** The address is asked for each time, because an event from a shared channel gives only the file's id. */
export async function download(
  { web, config, timing }: Slack,
  { ref }: Attachment,
  maxBytes: number,
  signal: AbortSignal,
): Promise<Uint8Array> {
  const describe = async (): Promise<unknown> => (await web.files.info({ file: ref })).file;
  const { url_private: url = '', size } = await withDeadline({ timeoutMs: timing.callMs, signal }, describe)
    .then((file) => File.parse(file))
    .catch((error: unknown) => {
      throw new DownloadError('unreadable', toSendError(error).message);
    });
  if (!mayHoldToken(url, config.apiUrl)) {
    throw new DownloadError('unreadable', 'The file is not stored in Slack. Upload the file itself instead.');
  }
  if (size !== undefined && size > maxBytes) {
    throw new DownloadError('too_large', `The file is larger than ${maxBytes} bytes.`);
  }
  // `fetch` drops this header when a redirect leaves the origin.
  const data = await fetchFile(url, maxBytes, { headers: { authorization: `Bearer ${config.botToken}` }, signal });
  // A web page that somebody really uploaded has the size that Slack gave for it.
  if (data.length !== size && isWebPage(data)) {
    throw new DownloadError('unreadable', `Slack sent its sign-in page instead of the file. ${SCOPE_FIX}`);
  }
  return data;
}
