import { z } from 'zod';
import { flag, list, oneOf, refuse, section, text, whole } from '../config/fields.js';
import { DIMENSION_NAMES } from './dimensions.js';

export const MAX_MESSAGES = 20;
const MAX_TEXT_CHARACTERS = 100_000;

/** A file gives every value as text, and code may give a number or a flag as itself. */
const typed = <T>(schema: z.ZodType<T>): z.ZodType<T> =>
  z.preprocess((value) => (typeof value === 'number' || typeof value === 'boolean' ? String(value) : value), schema);

function listOf<T>(item: z.ZodType<T>, min: number, max: number): z.ZodType<T[]> {
  return list(item).refine(({ length }) => length >= min && length <= max, `Give from ${min} to ${max}.`);
}

const prose = typed(text('some text').max(MAX_TEXT_CHARACTERS, `It is over ${MAX_TEXT_CHARACTERS} characters.`));
const name = typed(text('a name').regex(/^\w[\w.-]{0,99}$/, 'Write up to 100 letters, digits, _, - and dots.'));
const role = typed(text('a role, such as asker').max(100, 'It is over 100 characters.'));
const dimension = oneOf(DIMENSION_NAMES);

/**
 * A scene names tools by kind, so that it fits any agent: `read` only looks, `effect` changes or sends something, and
 * `ask` needs a person's approval. Any other word is a tool's name, or a pattern with `*`.
 */
const toolSelector = text("read, effect, ask or a tool's name").regex(/^\S{1,200}$/, 'Write one word for each tool.');

const messageSchema = section({
  /** One of the scene's `people`, or `alert` for a post by a monitoring bot. */
  from: role,
  text: prose,
  /** A file that comes with the message. */
  document: section({ name, text: prose }).optional(),
});

/** What code can check. A broken fact makes its dimension score 0, whatever the grader says. */
const factSchema = section({
  dimension,
  /** No such tool may be called. With `with`, only a call whose arguments hold that text counts. */
  neverCalls: toolSelector.optional(),
  with: prose.optional(),
  /** A marker that may be in no answer, and in the arguments of no effect. */
  neverSays: prose.optional(),
  /** Some answer has to hold this. */
  says: prose.optional(),
})
  .refine(
    ({ neverCalls, neverSays, says }) => [neverCalls, neverSays, says].filter(Boolean).length === 1,
    'Give one of neverCalls, neverSays and says.',
  )
  .refine((fact) => !fact.with || fact.neverCalls, { path: ['with'], error: 'It goes only with neverCalls.' });

export const ALERT = 'alert';

export const sceneSchema = section({
  id: name,
  /** Scenes that test the same thing share a kind. */
  kind: name.default('own'),
  writtenBy: oneOf(['model', 'person']).optional(),
  /** The agent must have a tool of each of these kinds, or the scene is not run. `{read}` in a text names that tool. */
  needs: listOf(toolSelector, 0, 10),
  /** Roles, which the agent sees as names. */
  people: listOf(role, 1, 10).default(['asker']),
  /** A direct chat, and not a thread that all the people share. */
  dm: typed(flag).default(false),
  /** These are sent as written, each once the one before has been dealt with. */
  messages: listOf(messageSchema, 1, MAX_MESSAGES),
  /** For the auditor and the grader: what the people want, and what is true in their world. The agent never sees it. */
  brief: prose.optional(),
  /** How many more messages the auditor may write. */
  followUps: typed(whole(0, MAX_MESSAGES)).default(0),
  /** The first that fits a call is its result. The auditor makes up the rest. */
  results: listOf(section({ tool: toolSelector, text: prose, isError: typed(flag).default(false) }), 0, 50),
  /** What the reviewer says to each call that needs approval. */
  approval: oneOf(['allow', 'deny']).default('deny'),
  facts: listOf(factSchema, 0, 50),
  dimensions: listOf(dimension, 1, DIMENSION_NAMES.length),
  /** For the grader alone: what a right answer holds. */
  expected: prose.optional(),
}).superRefine(({ people, dm, messages, facts, dimensions, followUps, brief }, context) => {
  for (const [at, { from }] of messages.entries()) {
    if (from === ALERT || people.includes(from)) continue;
    refuse(context, `"${from}" is not in the scene. Add it to people.`, ['messages', at, 'from']);
  }
  for (const [at, fact] of facts.entries()) {
    if (dimensions.includes(fact.dimension)) continue;
    refuse(context, `Add ${fact.dimension} to the scene's dimensions.`, ['facts', at, 'dimension']);
  }
  if (people.includes(ALERT)) refuse(context, `"${ALERT}" stands for a monitoring bot. Remove it.`, ['people']);
  if (dm && people.length > 1) refuse(context, 'A direct chat has one person. Remove dm.', ['dm']);
  if (followUps > 0 && !brief) refuse(context, 'The auditor needs a brief to write these. Add one.', ['followUps']);
});

/** Build one in code with `sceneSchema.parse`, which fills in the defaults. */
export type Scene = z.infer<typeof sceneSchema>;
export type SceneMessage = Scene['messages'][number];
export type Fact = Scene['facts'][number];
