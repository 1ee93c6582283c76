import { z } from 'zod';
import { textOf, textPart } from '../core/messages.js';
import { head } from '../core/text.js';
import { READ_RESULT } from './manifests.js';
import type { Tool } from './tool.js';
import { defineTool, said, ToolFailure, type ToolResult } from './tool.js';

/** The most text that one result puts before the model. */
export const RESULT_CHARACTERS = 24_000;
/** How much is read of a file that came from afar. `read_result` pages through it, so it need not be fetched again. */
export const STORED_CHARACTERS = 2_000_000;
const PAGE_CHARACTERS = RESULT_CHARACTERS - 200;

type Privacy = Pick<ToolResult, 'personal' | 'perPrincipal'>;

/** Keeps the results that are too long to show at once, for the turns that may see them. */
export interface LongResults {
  /** Gives its id. */
  save(text: string, privacy: Privacy): Promise<string>;
  /** Gives nothing for a result that this turn may not see. */
  load(id: string): Promise<({ text: string } & Privacy) | undefined>;
}

function page(id: string, text: string, offset: number): string {
  const shown = head(text.slice(offset), PAGE_CHARACTERS);
  const end = offset + shown.length;
  if (end >= text.length) return shown;
  return `${shown}\n[Shown up to character ${end} of ${text.length}. Read on with read_result ${JSON.stringify({ id, offset: end })}]`;
}

/** Stores a text that is over the limit, and leaves its start and the way to read on. */
export async function shorten(result: ToolResult, results: LongResults): Promise<ToolResult> {
  const text = textOf(result.content).toWellFormed();
  if (text.length <= RESULT_CHARACTERS) return result;
  const id = await results.save(text, result);
  const images = result.content.filter((part) => part.type === 'image');
  return { ...result, content: [textPart(page(id, text, 0)), ...images] };
}

const position = z.strictObject({ id: z.string().regex(/^[0-9a-f]+$/), offset: z.int().min(0).max(1e9) });

export const readResultTool = (results: LongResults): Tool =>
  defineTool({
    ...READ_RESULT,
    description: 'Read on in a tool result that was cut short.',
    input: position,
    async run({ id, offset }) {
      const found = await results.load(id);
      if (!found) throw new ToolFailure('There is no stored result with that id. Use the id at the end of the result.');
      const { text, ...privacy } = found;
      if (offset >= text.length) throw new ToolFailure(`That result has only ${text.length} characters.`);
      return { ...said(page(id, text, offset)), ...privacy };
    },
  });
