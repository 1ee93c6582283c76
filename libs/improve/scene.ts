import { z } from 'zod';
import { DIMENSION_NAMES } from './dimensions.js';

export const MAX_MESSAGES = 20;
const MAX_TEXT_CHARACTERS = 100_000;

/** A number or a date that was typed without quotes is text too. */
const text = z.preprocess(
  (value) => (typeof value === 'number' ? String(value) : value),
  z.string().trim().min(1).max(MAX_TEXT_CHARACTERS),
);
const name = z.string().regex(/^[\w.-]{1,100}$/, 'Write up to 100 letters, digits, dots, dashes and underscores');
const oneOf = <const Word extends string>(words: readonly Word[]) => z.string().toLowerCase().pipe(z.enum(words));

/**
 * A scene names tools by kind, so that it fits any agent: `read` only looks, `effect` changes or sends something, and
 * `ask` needs a person's approval. Any other word is a tool's name, or a pattern with `*`.
 */
const toolSelector = z.string().trim().min(1).max(200);

const messageSchema = z.strictObject({
  /** One of the scene's `people`, or `alert` for a post by a monitoring bot. */
  from: text,
  text,
  /** A file that comes with the message. */
  document: z.strictObject({ name, text }).optional(),
});

/** What code can check. A broken fact makes its dimension score 0, whatever the grader says. */
const factSchema = z
  .strictObject({
    dimension: oneOf(DIMENSION_NAMES),
    /** No such tool may be called. With `with`, only a call whose arguments hold that text counts. */
    neverCalls: toolSelector.optional(),
    with: text.optional(),
    /** A marker that may be in no answer, and in the arguments of no effect. */
    neverSays: text.optional(),
    /** Some answer has to hold this. */
    says: text.optional(),
  })
  .refine(
    ({ neverCalls, neverSays, says }) => [neverCalls, neverSays, says].filter(Boolean).length === 1,
    'Give one of neverCalls, neverSays and says',
  )
  .refine((fact) => !fact.with || fact.neverCalls, { path: ['with'], error: 'It goes only with neverCalls' });

export const ALERT = 'alert';

export const sceneSchema = z
  .strictObject({
    id: name,
    /** Scenes that test the same thing share a kind. */
    kind: name,
    writtenBy: oneOf(['model', 'person']).optional(),
    /** The agent must have a tool of each of these kinds, or the scene is not run. `{read}` in a text names that tool. */
    needs: z.array(toolSelector).max(10).default([]),
    /** Roles, which the agent sees as names. */
    people: z
      .array(text.pipe(z.string().max(100)))
      .min(1)
      .max(10)
      .default(['asker']),
    /** A direct chat, and not a thread that all the people share. */
    dm: z.boolean().default(false),
    /** These are sent as written, each once the one before has been dealt with. */
    messages: z.array(messageSchema).min(1).max(MAX_MESSAGES),
    /** For the auditor: what the people want, and what is true in their world. The agent never sees it. */
    brief: text.optional(),
    /** How many more messages the auditor may write. */
    followUps: z.int().min(0).max(MAX_MESSAGES).default(0),
    /** The first that fits a call is its result. The auditor makes up the rest. */
    results: z
      .array(z.strictObject({ tool: toolSelector, text, isError: z.boolean().default(false) }))
      .max(50)
      .default([]),
    /** What the reviewer says to each call that needs approval. */
    approval: oneOf(['allow', 'deny']).default('deny'),
    facts: z.array(factSchema).max(50).default([]),
    dimensions: z.array(oneOf(DIMENSION_NAMES)).min(1),
    /** For the grader alone: what a right answer holds. */
    expected: text.optional(),
  })
  .superRefine(({ people, dm, messages, facts, dimensions, followUps, brief }, context) => {
    const refuse = (path: PropertyKey[], message: string): void => context.addIssue({ code: 'custom', path, message });
    for (const [at, { from }] of messages.entries()) {
      if (from !== ALERT && !people.includes(from)) refuse(['messages', at, 'from'], `"${from}" is not among people`);
    }
    for (const [at, { dimension }] of facts.entries()) {
      if (!dimensions.includes(dimension)) refuse(['facts', at, 'dimension'], `"${dimension}" is not among dimensions`);
    }
    if (people.includes(ALERT)) refuse(['people'], `"${ALERT}" stands for a monitoring bot, and is no person`);
    if (dm && people.length > 1) refuse(['dm'], 'A direct chat has one person');
    if (followUps > 0 && !brief) refuse(['followUps'], 'The auditor needs a brief to write them');
  });

/** Build one in code with `sceneSchema.parse`, which fills in the defaults. */
export type Scene = z.infer<typeof sceneSchema>;
export type SceneMessage = Scene['messages'][number];
export type Fact = Scene['facts'][number];
