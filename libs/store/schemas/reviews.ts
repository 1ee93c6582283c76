import { z } from 'zod';
import type { Verdict } from '../../core/verdict.js';
import { jsonColumn, type Schema, schemaOf } from '../json-column.js';
import type { Decision, JudgedAnswer, ReviewItem, ReviewSubject } from '../records.js';
import { PERSON_ACTIONS } from '../records.js';
import { address, asker, person } from './address.js';
import { storedFile } from './files.js';
import { quote } from './inbox.js';
import { citation } from './passages.js';
import { exactCall } from './receipts.js';

const judge = z.string().optional();

export const verdict = schemaOf<Verdict>()(
  z.discriminatedUnion('kind', [
    z.object({ kind: z.literal('pass'), judge }),
    z.object({
      kind: z.literal('fail'),
      misses: z.array(z.string()),
      reflection: z.string(),
      retryable: z.boolean(),
      judge,
    }),
    z.object({ kind: z.literal('verification_error'), problem: z.string(), judge }),
  ]),
);

const judgedAnswer = z.object({
  text: z.string(),
  files: z.array(storedFile),
  verdict,
  earlier: z.array(z.object({ from: z.enum(['person', 'assistant', 'tool', 'agate']), text: z.string() })),
  observations: z.array(z.object({ tool: z.string(), input: z.string(), result: z.string(), isError: z.boolean() })),
  requirements: z.array(z.string()).optional(),
  now: z.string().optional(),
  hadImages: z.boolean().optional(),
  cutShort: z.boolean().optional(),
  citations: z.array(citation).optional(),
}) satisfies Schema<JudgedAnswer>;

export const parseBallotAnswer = jsonColumn<JudgedAnswer>('ballot.answer', judgedAnswer);

const isSet = z.literal(true).optional();

const askedCall = exactCall.extend({ reason: z.string() });

const subject = schemaOf<ReviewSubject>()(
  z.discriminatedUnion('kind', [
    judgedAnswer.extend({ kind: z.literal('answer'), escalation: z.string().optional(), needsApproval: isSet }),
    judgedAnswer.extend({ kind: z.literal('sample') }),
    judgedAnswer.extend({ kind: z.literal('draft') }),
    judgedAnswer.extend({ kind: z.literal('complaint'), voter: person }),
    z.object({
      kind: z.literal('question'),
      summary: z.string().optional(),
      thread: z.array(quote),
      files: z.array(storedFile),
    }),
    askedCall.extend({ kind: z.literal('tool'), more: z.array(askedCall).optional() }),
    exactCall.extend({ kind: z.literal('effect') }),
  ]),
);

export const parseReviewItem = jsonColumn<ReviewItem>(
  'review.item',
  z.object({
    asker,
    request: z.string(),
    subject,
    personal: z.boolean(),
    cardAt: address.optional(),
    folded: isSet,
    quiet: isSet,
    meanwhile: z
      .object({ latest: z.array(z.object({ author: person, text: z.string() })), count: z.number() })
      .optional(),
    boundAgent: z.string().optional(),
    keepFor: z.object({ agent: z.string(), chats: z.array(z.string()) }).optional(),
  }),
);

export const decision = schemaOf<Decision>()(
  z.object({
    action: z.enum([...PERSON_ACTIONS, 'expire', 'withdraw']),
    by: person.optional(),
    input: z.string().optional(),
    picked: z.array(z.number()).optional(),
    reason: z.string().optional(),
  }),
);

export const parseDecision = jsonColumn('review.decision', decision);
