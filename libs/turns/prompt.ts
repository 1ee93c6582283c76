import { webhookOf } from '../config/bindings.js';
import type { Asker } from '../core/address.js';
import { openByteBudget } from '../core/byte-budget.js';
import type { Quote } from '../core/content.js';
import type { ContentPart, UserMessage } from '../core/messages.js';
import { agateNote, defuse, textPart } from '../core/messages.js';
import { localDateTime } from '../core/time.js';
import { isAlert } from '../core/trigger.js';
import { readDocument } from '../documents/read.js';
import { UnreadableDocument } from '../documents/reading.js';
import type { Hooks } from '../hooks/hooks.js';
import { loadFile } from '../store/files.js';
import type { InboxRow } from '../store/inbox.js';
import type { HookBlock, Upload } from '../store/records.js';
import { saveUpload } from '../tools/files/conversation.js';
import type { LongResults } from '../tools/long-result.js';
import { ABOUT_ALERTS, type Alert, cutNotice, DEFAULT_TASK, showAlerts } from './alert-prompt.js';
import { IMAGE_BYTES } from './attachments.js';
import type { Claim } from './claim.js';

export interface Intake {
  claim: Claim;
  hooks: Hooks;
  /** By upload. */
  transcripts: Record<string, string>;
  results: LongResults;
  onBlock(block: HookBlock): void;
}

export interface Prompt {
  message: UserMessage;
  /** What was asked, without the markup, for the judge and the card. */
  request: string;
}

const MAX_CONTEXT_ROWS = 50;
const NO_ROOM = textPart('[An attached image is not shown, since there are too many. Read its file if you need it.]');

const placing = openByteBudget({ largeMiB: 20 });

const attribute = (value: string): string => JSON.stringify(defuse(value));
const quoted = ({ author, text }: Quote): string => `<quote from=${attribute(author)}>${defuse(text)}</quote>`;

/** `UserPromptSubmit`. Gives nothing for a text that is blocked. */
export async function screen(
  { hooks, onBlock }: Pick<Intake, 'hooks' | 'onBlock'>,
  given: string,
  isQuoted: boolean,
): Promise<string | undefined> {
  let text = given;
  for (const hook of hooks.deciders('UserPromptSubmit')) {
    const decision = await hook.decide({ text, quoted: isQuoted });
    if (decision?.action === 'block' || decision?.action === 'failed') {
      onBlock({ what: isQuoted ? 'quote' : 'message', source: hook.source, reason: decision.reason });
      return undefined;
    }
    if (decision?.action === 'rewrite') text = decision.text;
  }
  return text;
}

/** The operator's task, and apart from it the alerts. They keep their tags in the request, for the judge to tell the two apart. */
async function alertPrompt({ claim, results }: Intake, sender: Asker, alerts: readonly Alert[]): Promise<Prompt> {
  const task = webhookOf(claim.config, sender)?.prompt ?? DEFAULT_TASK;
  const { shown, whole } = showAlerts(alerts);
  const cut = whole === undefined ? [] : [cutNotice(alerts.length, await results.save(whole.toWellFormed(), {}))];
  const note = agateNote([ABOUT_ALERTS, ...cut, `Your task: ${task}`].join('\n'));
  return {
    message: { role: 'user', content: [...note.content, textPart(shown)] },
    request: [task, shown, ...cut].join('\n'),
  };
}

/** A turn's rows as one message for the model. Gives nothing if every message among them is blocked. */
export async function promptOf(intake: Intake, rows: readonly InboxRow[]): Promise<Prompt | undefined> {
  const content: ContentPart[] = [];
  const requests: string[] = [];
  const alerts: Alert[] = [];

  async function quote(quotes: readonly Quote[]): Promise<string[]> {
    const lines: string[] = [];
    for (const { author, text: given } of quotes) {
      const text = await screen(intake, given, true);
      if (text !== undefined) lines.push(quoted({ author, text }));
    }
    return lines;
  }

  let imageBytes = 0;
  function ifItFits(part: ContentPart): ContentPart {
    if (part.type !== 'image') return part;
    imageBytes += part.base64.length;
    return imageBytes <= IMAGE_BYTES ? part : NO_ROOM;
  }

  const overheard = new Set(rows.filter(({ kind }) => kind === 'context').slice(-MAX_CONTEXT_ROWS));
  for (const row of rows) {
    const { asker, sentAt, earlier = [], uploads = [] } = row.body;
    const { name, id } = asker.person;
    if (overheard.has(row)) content.push(...(await quote([{ author: name, text: row.body.text }])).map(textPart));
    if (row.kind !== 'message') continue;

    const spoken = uploads.map((upload) => intake.transcripts[upload.id]);
    const text = await screen(intake, [row.body.text, ...spoken].filter(Boolean).join('\n'), false);
    if (text === undefined) continue;
    const files = await Promise.all(
      uploads.map((upload) => placing(upload.bytes, intake.claim.signal, () => place(intake, upload))),
    );
    const notes = files.map(({ note }) => note);
    const images = files.flatMap(({ shown }) => shown.map(ifItFits));
    const before = await quote(earlier);
    const replied = await quote(row.body.quote ? [row.body.quote] : []);
    const at = localDateTime(new Date(sentAt), intake.claim.config.timezone);
    if (isAlert(row.body)) {
      content.push(...[...before, ...replied].map(textPart), ...images);
      alerts.push({ from: name, at, text: [text, ...notes].join('\n') });
      continue;
    }
    const inside = [...replied, defuse([text, ...notes].join('\n'))];
    const message = `<message from=${attribute(name)} id=${attribute(id)} at="${at}">${inside.join('\n')}</message>`;
    content.push(textPart([...before, message].join('\n')), ...images);
    requests.push([text, ...notes].join('\n'));
  }
  const sender = rows.find(({ kind }) => kind === 'message')?.body.asker;
  if (sender && alerts.length > 0) {
    const { message, request } = await alertPrompt(intake, sender, alerts);
    return { message: { ...message, content: [...content, ...message.content] }, request };
  }
  return requests.length > 0 ? { message: { role: 'user', content }, request: requests.join('\n\n') } : undefined;
}

/** An image is shown with its message. One that cannot be read gets here only for an agent that has a shell. */
async function showImage(data: Uint8Array, signal: AbortSignal): Promise<ContentPart[]> {
  try {
    return (await readDocument(data, { signal })).parts;
  } catch (error) {
    if (!(error instanceof UnreadableDocument)) throw error;
    return [textPart(`[An attached image cannot be shown. ${defuse(error.message)}]`)];
  }
}

/** Keeps an upload with its conversation, and tells the model where to find it. */
async function place({ claim }: Intake, upload: Upload): Promise<{ note: string; shown: ContentPart[] }> {
  const { id, name, mediaType, bytes } = upload;
  const data = await loadFile(claim.store, claim.sessionId, id);
  if (!data) throw new Error(`The stored file ${id} is missing`);
  const path = await saveUpload(claim.config.state, claim.sessionId, upload, data).catch(
    (err: unknown) => void claim.log.warn({ err }, 'An upload could not be saved'),
  );
  return {
    note: path ? `[Attached: ${path} (${mediaType}, ${bytes} bytes)]` : `[Attached, but could not be saved: ${name}]`,
    shown: mediaType.startsWith('image/') ? await showImage(data, claim.signal) : [],
  };
}
