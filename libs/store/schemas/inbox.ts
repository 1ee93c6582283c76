import { z } from 'zod';
import { MODES } from '../../core/authority.js';
import type { Attachment, Quote } from '../../core/content.js';
import { type Entry, triggerFromEntry } from '../../core/entry.js';
import type { Parent, Trigger } from '../../core/trigger.js';
import { jsonColumn, schemaOf } from '../json-column.js';
import type { InboxBody, InboxKind } from '../records.js';
import { asker } from './address.js';
import { storedFile } from './files.js';

export const inboxKind = schemaOf<InboxKind>()(z.enum(['message', 'context', 'stop', 'new', 'handled']));

const mode = z.enum(MODES);
const agent = z.string();
const skipVerify = z.literal(true).optional();
const unasked = z.literal(true).optional();
const echo = z.enum(['of_chat', 'of_desk']).optional();

const parent = schemaOf<Parent>()(
  z.object({
    sessionId: z.string(),
    turnId: z.string().optional(),
    tools: z.array(z.string()),
    workspace: z.string(),
    budget: z.object({ usd: z.number(), tokens: z.number() }),
    personalTo: z.string().optional(),
    needsBinding: z.literal(true).optional(),
  }),
);

const trigger = schemaOf<Trigger>()(
  z.discriminatedUnion('kind', [
    z.object({ kind: z.literal('chat'), agent: agent.optional(), unasked, exchanges: z.number().optional(), echo }),
    z.object({ kind: z.literal('schedule'), agent: agent.optional(), preface: z.string() }),
    z.object({ kind: z.literal('webhook') }),
    z.object({ kind: z.literal('terminal'), agent, mode: z.enum(['IPC', 'REPL']), skipVerify }),
    z.object({ kind: z.literal('mcp'), agent }),
    z.object({ kind: z.literal('delegation'), agent, mode, parent, unasked }),
    z.object({ kind: z.literal('handover'), agent: agent.optional(), summary: z.string().optional(), unasked }),
  ]),
);

const entry = schemaOf<Entry>()(
  z.object({
    mode,
    agent: agent.optional(),
    skipVerify,
    preface: z.string().optional(),
    parent: parent.optional(),
  }),
);

export const quote = schemaOf<Quote>()(z.object({ author: z.string(), text: z.string() }));

const attachment = schemaOf<Attachment>()(
  z.object({
    ref: z.string(),
    name: z.string(),
    bytes: z.number().optional(),
    voice: z.boolean().optional(),
  }),
);

const parseEitherFormat = jsonColumn<Omit<InboxBody, 'trigger'> & { trigger?: Trigger; entry?: Entry }>(
  'inbox.body',
  z.object({
    asker,
    sentAt: z.string(),
    text: z.string(),
    trigger: trigger.optional(),
    entry: entry.optional(),
    ends: z.array(z.string()).optional(),
    deletes: z.number().optional(),
    edits: z.number().optional(),
    told: z.literal(true).optional(),
    quote: quote.optional(),
    earlier: z.array(quote).optional(),
    uploads: z.array(storedFile.extend({ mediaType: z.string(), voice: z.boolean().optional() })).optional(),
    toFetch: z.object({ files: z.array(attachment), history: z.boolean(), album: z.boolean() }).optional(),
  }),
);

/** A body of format 1 has an `entry` in place of its trigger, or neither. */
export function parseInboxBody(json: string): InboxBody {
  const { entry, trigger, ...body } = parseEitherFormat(json);
  return { ...body, trigger: trigger ?? triggerFromEntry(entry) };
}
