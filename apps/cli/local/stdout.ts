import { Writable } from 'node:stream';

/** Gives the only way to standard output. From now on, whatever else writes there, such as a hook, goes to stderr. */
export function reserveStdout(): Writable {
  const write = process.stdout.write.bind(process.stdout);
  const reserved = new Writable({ write: (chunk, _encoding, done) => void write(chunk, () => done()) });
  process.stdout.write = process.stderr.write.bind(process.stderr);
  return reserved;
}
