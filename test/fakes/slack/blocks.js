// Block Kit's limits. The full schema is not checked.
import { fail, lengthOf, shortId } from './protocol.js';

/** Every object within `node`. */
export function* walk(node) {
  if (node === null || typeof node !== 'object') return;
  if (!Array.isArray(node)) yield node;
  for (const child of Object.values(node)) yield* walk(child);
}

const fits = (text, max) => lengthOf(text) > 0 && lengthOf(text) <= max;
const absentOrFits = (text, max) => text === undefined || fits(text, max);
const holds = (items, max = Number.POSITIVE_INFINITY) => items?.length > 0 && items.length <= max;

function areUnique(items, key) {
  const ids = items.flatMap((item) => item[key] ?? []);
  return new Set(ids).size === ids.length && ids.every((id) => fits(id, 255));
}

const RULES = {
  section: ({ text }) => fits(text?.text, 3000),
  header: ({ text }) => fits(text?.text, 150),
  context: ({ elements }) => holds(elements, 10) && elements.every(({ text }) => absentOrFits(text, 3000)),
  actions: ({ elements }) => holds(elements, 25) && areUnique(elements, 'action_id'),
  button: ({ text, value }) => fits(text?.text, 75) && absentOrFits(value, 2000),
  rich_text: ({ elements }) => holds(elements),
  text: ({ text }) => lengthOf(text) > 0,
  input: ({ label, hint }) => fits(label?.text, 2000) && absentOrFits(hint?.text, 2000),
  plain_text_input: ({ initial_value }) => absentOrFits(initial_value, 3000),
  modal: ({ title, submit, private_metadata = '', blocks }) =>
    fits(title?.text, 24) &&
    lengthOf(private_metadata) <= 3000 &&
    (fits(submit?.text, 24) || blocks.every(({ type }) => type !== 'input')),
};

/** The surface's blocks, with the ids that Slack generates when they are left out. */
function checked(surface, maxBlocks, error) {
  const { blocks } = surface;
  const messages = [...walk(surface)]
    .filter((node) => RULES[node.type]?.(node) === false)
    .map(({ type }) => `[ERROR] invalid ${type}`);
  if (blocks.length > maxBlocks) messages.push(`[ERROR] no more than ${maxBlocks} blocks allowed`);
  if (!areUnique(blocks, 'block_id')) messages.push('[ERROR] invalid block_id');
  if (messages.length > 0) fail(error, { response_metadata: { messages } });
  return blocks.map((block) => ({ block_id: shortId(), ...block }));
}

export function checkBlocks(blocks = []) {
  if (!Array.isArray(blocks)) fail('invalid_blocks_format');
  return blocks.length > 0 ? checked({ blocks }, 50, 'invalid_blocks') : undefined;
}

export function checkView(view) {
  if (!view?.type || !view.blocks) fail('invalid_arguments');
  return { private_metadata: '', ...view, blocks: checked(view, 100, 'invalid_arguments') };
}
