import { OperatorError } from '../../../libs/core/errors.js';
import type { LeftOut } from '../../../libs/store/backup/copy.js';
import { inert } from '../output.js';

/** Names what a copy lacks, and fails the command if any of that holds data. */
export function reportLeftOut(leftOut: readonly LeftOut[]): void {
  for (const { path, problem = 'it is a pipe, a socket or a device' } of leftOut)
    console.error(inert(`Left out ${path}: ${problem}.`));
  if (leftOut.some(({ problem }) => problem))
    throw new OperatorError('All else was copied. Make what was left out readable, and copy it by hand.');
}
