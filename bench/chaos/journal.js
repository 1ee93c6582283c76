import { closeSync, openSync, readFileSync, writeFileSync } from 'node:fs';

/** A new file to which other processes append lines of JSON. `entries()` gives them all, and reads only what is new. */
export function openJournal(path) {
  writeFileSync(path, '');
  let file = openSync(path, 'r');
  const all = [];
  let unfinished = '';

  function entries() {
    if (file === undefined) return all;
    const lines = (unfinished + readFileSync(file, 'utf8')).split('\n');
    unfinished = lines.pop();
    for (const line of lines) all.push(JSON.parse(line));
    return all;
  }

  function close() {
    entries();
    closeSync(file);
    file = undefined;
  }

  return { path, entries, close };
}
