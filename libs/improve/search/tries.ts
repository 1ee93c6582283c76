import { existsSync } from 'node:fs';
import { appendFile, mkdir } from 'node:fs/promises';
import { dirname } from 'node:path';
import { z } from 'zod';
import { readJsonLines } from '../../crucible/input.js';

// Someone who runs the search until it keeps something has tried every change of every run. So each change that meets
// held-out cases is noted, and a later run on much the same cases allows for it.

const trySchema = z.object({ agent: z.string(), heldOut: z.array(z.string()) });
type Try = z.infer<typeof trySchema>;

/** How many changes have met at least half of these cases. */
export async function countTries(file: string, { agent, heldOut }: Try): Promise<number> {
  const tries = existsSync(file) ? await readJsonLines(trySchema, file) : [];
  const overlaps = (each: Try): boolean =>
    each.agent === agent && 2 * heldOut.filter((id) => each.heldOut.includes(id)).length >= heldOut.length;
  return tries.filter(overlaps).length;
}

export async function noteTry(file: string, tried: Try): Promise<void> {
  await mkdir(dirname(file), { recursive: true });
  await appendFile(file, `${JSON.stringify(tried)}\n`);
}
