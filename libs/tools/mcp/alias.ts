import { sha256 } from '../../core/ids.js';

/** What every provider accepts as a tool's name. */
const MAX_LENGTH = 64;
const ILLEGAL = /[^\w-]/g;
const HEAD_LENGTH = 34;

/**
 * The name that a model sees. One that is not legal keeps its start and its end, so that patterns such as `server__*`
 * and `*_delete` still fit, and gets a hash where it is cut. It depends on no other tool, so it never changes.
 */
export function aliasOf(fullName: string): string {
  const flaw = fullName.search(ILLEGAL);
  if (flaw < 0 && fullName.length <= MAX_LENGTH) return fullName;
  const cut = flaw < 0 ? HEAD_LENGTH : Math.min(flaw, HEAD_LENGTH);
  const start = `${fullName.slice(0, cut)}_${sha256(fullName).slice(0, 8)}`;
  const rest = fullName.slice(cut).replace(ILLEGAL, '_');
  return `${start}${rest.slice(start.length - MAX_LENGTH)}`;
}
