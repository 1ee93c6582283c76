import { z } from 'zod';
import { textOf, textPart } from '../core/messages.js';
import { head } from '../core/text.js';
import { READ_RESULT } from './manifests.js';
import { defineTool, said, type ToolContext, ToolFailure, type ToolResult } from './tool.js';

/** The most text that one result puts before the model. */
export const RESULT_CHARACTERS = 24_000;
const PAGE_CHARACTERS = RESULT_CHARACTERS - 200;

function page(id: string, text: string, offset: number): string {
  const shown = head(text.slice(offset), PAGE_CHARACTERS);
  const end = offset + shown.length;
  if (end >= text.length) return shown;
  return `${shown}\n[Shown up to character ${end} of ${text.length}. Read on with read_result ${JSON.stringify({ id, offset: end })}]`;
}

/** Stores a text that is over the limit, and leaves its start and the way to read on. */
export async function shorten(result: ToolResult, { saveFile }: Pick<ToolContext, 'saveFile'>): Promise<ToolResult> {
  const text = textOf(result.content).toWellFormed();
  if (text.length <= RESULT_CHARACTERS) return result;
  const { id } = await saveFile('result.txt', Buffer.from(text));
  const images = result.content.filter((part) => part.type === 'image');
  return { ...result, content: [textPart(page(id, text, 0)), ...images] };
}

export const readResult = defineTool({
  ...READ_RESULT,
  description: 'Read on in a tool result that was cut short.',
  input: z.strictObject({ id: z.string().regex(/^[0-9a-f]+$/), offset: z.int().min(0).max(1e9) }),
  async run({ id, offset }, { loadFile }) {
    const data = await loadFile(id);
    if (!data) throw new ToolFailure('There is no stored result with that id. Use the id at the end of the result.');
    const text = Buffer.from(data).toString();
    if (offset >= text.length) throw new ToolFailure(`That result has only ${text.length} characters.`);
    return said(page(id, text, offset));
  },
});
