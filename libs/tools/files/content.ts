import { z } from 'zod';
import { type ReadOptions, readDocument } from '../../documents/read.js';
import { UnreadableDocument } from '../../documents/reading.js';
import { ToolFailure, type ToolResult } from '../tool.js';

const position = z.int().min(1).max(1e9).optional();
export const rangeArguments = { from: position, to: position, sheet: z.string().optional() };

/** Reads a file as a tool's result. One that cannot be read fails the call, with the cause. */
export async function present(data: Uint8Array, options: ReadOptions, signal: AbortSignal): Promise<ToolResult> {
  try {
    return { content: (await readDocument(data, { ...options, signal })).parts, isError: false };
  } catch (error) {
    throw error instanceof UnreadableDocument ? new ToolFailure(error.message) : error;
  }
}
