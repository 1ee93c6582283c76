import { setFlagsFromString } from 'node:v8';
import { codeOf, OperatorError } from '../../libs/core/errors.js';
import { createProgram } from './program.js';

// Optimizing the WebAssembly in Prisma and in Node's HTTP client takes about 75 MiB, and makes no turn faster.
setFlagsFromString('--no-wasm-tier-up');
setFlagsFromString('--no-wasm-dynamic-tiering');

// A reader such as `head` may close the pipe early.
process.stdout.on('error', (error) => process.exit(codeOf(error) === 'EPIPE' ? 0 : 1));

try {
  await (await createProgram(process.argv[2])).parseAsync();
} catch (error) {
  console.error(error instanceof OperatorError ? error.message : error instanceof Error ? error.stack : error);
  process.exitCode = 1;
}
// An SDK or a hook may have left a socket or a timer open.
process.stdout.write('', () => process.stderr.write('', () => process.exit()));
