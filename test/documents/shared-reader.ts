import { afterAll } from 'vitest';
import { withReader } from '../../libs/documents/read.js';
import { signal } from './files.js';

/** One reader for all the tests of a file, which saves starting a process for each. */
export function sharedReader() {
  return new Promise((lend) => withReader(signal, (reader) => new Promise((done) => lend({ reader, done })))).then(
    ({ reader, done }) => {
      afterAll(() => done());
      return reader;
    },
  );
}
