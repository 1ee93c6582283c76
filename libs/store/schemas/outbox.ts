import { z } from 'zod';
import type { Address } from '../../core/address.js';
import type { Button, Doc } from '../../core/content.js';
import { jsonColumn, schemaOf } from '../json-column.js';
import type { OutboxContent } from '../records.js';
import { address } from './address.js';
import { storedFile } from './files.js';
import { viewer } from './viewer.js';

const root = z.object({ type: z.literal('root'), children: z.array(z.unknown()) });

/** Only its root is checked, since every reply comes this way. A bad node further down fails its own part's send. */
const doc = z.custom<Doc>((tree) => root.safeParse(tree).success, 'Expected a Markdown tree');

const button = schemaOf<Button>()(
  z.object({
    label: z.string(),
    data: z.string(),
    style: z.enum(['primary', 'danger']).optional(),
  }),
);

const replyTo = z.string().optional();

export const parseContent = jsonColumn(
  'outbox.content',
  schemaOf<OutboxContent>()(
    z.discriminatedUnion('kind', [
      z.object({ kind: z.literal('message'), doc, buttons: z.array(button).optional(), replyTo }),
      z.object({ kind: z.literal('sign_in'), url: z.string(), viewer }),
      z.object({ kind: z.literal('file'), sessionId: z.string(), file: storedFile, replyTo }),
      z.object({ kind: z.literal('text'), name: z.string(), text: z.string() }),
    ]),
  ),
);

export const parseAddress = jsonColumn<Address>('outbox.address', address);

export const parseProblem = jsonColumn('outbox.problem', z.string());
