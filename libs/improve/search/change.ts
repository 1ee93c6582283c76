import { formatPatch, structuredPatch } from 'diff';
import { z } from 'zod';
import { changedFiles, plainText, type Scaffold, type ScaffoldFile } from './scaffold.js';

/** For what a change removes, for what it inserts, and for its summary. */
export const MAX_CHANGE_CHARACTERS = 800;

const lines = z.string().overwrite((text) => text.replace(/\r\n?/g, '\n'));

/** One edit of one file. */
export const changeSchema = z.object({
  summary: z.string().trim(),
  /** The ids of the cases that it is meant to mend. */
  cases: z.array(z.string()),
  file: z.string(),
  /** Text that the file has exactly once. If it is empty, `insert` goes at the file's end. */
  remove: lines,
  insert: lines,
});
export type Change = z.infer<typeof changeSchema>;

/** Where a place in a file's plain text is in the text on disk. */
function offsetOnDisk(text: string, plainOffset: number): number {
  let at = text.startsWith('\ufeff') ? 1 : 0;
  for (let passed = 0; passed < plainOffset; passed++) at += text.startsWith('\r\n', at) ? 2 : 1;
  return at;
}

/** Leaves every other byte as it is, and gives new lines the file's own line end. Gives nothing if the edit does not fit. */
export function edited(
  file: ScaffoldFile,
  { remove, insert }: Pick<Change, 'remove' | 'insert'>,
): ScaffoldFile | undefined {
  const { text = '' } = file;
  const plain = plainText(file);
  const inStyle = (added: string): string => added.replaceAll('\n', /\r\n?|\n/.exec(text)?.[0] ?? '\n');
  if (remove === '') {
    const gap = plain === '' || plain.endsWith('\n\n') ? '' : plain.endsWith('\n') ? '\n' : '\n\n';
    return insert.trim() === '' ? file : { ...file, text: text + inStyle(`${gap}${insert.trim()}\n`) };
  }
  const start = plain.indexOf(remove);
  if (start < 0 || start !== plain.lastIndexOf(remove)) return undefined;
  const [from, to] = [offsetOnDisk(text, start), offsetOnDisk(text, start + remove.length)];
  return { ...file, text: text.slice(0, from) + inStyle(insert) + text.slice(to) };
}

/** What `git apply` takes in the scaffold's root. It is empty if nothing has changed. */
export const patchOf = (before: Scaffold, after: Scaffold): string =>
  changedFiles(before, after)
    .map(({ was: { path, text }, is }) => {
      const isCreate = text === undefined;
      const [from, to] = [isCreate ? '/dev/null' : `a/${path}`, `b/${path}`];
      const patch = structuredPatch(from, to, text ?? '', is.text ?? '', undefined, undefined, { context: 3 });
      return formatPatch({ ...patch, isGit: true, isCreate });
    })
    .join('');
