import { burn } from '@kenjiuno/msgreader/lib/Burner.js';

const [FOLDER, STREAM, ROOT] = [1, 2, 5];

/** A compound file, the container of .msg and of the old Office formats. A buffer is a stream, an object a folder. */
export function compoundFile(tree) {
  const entries = [];
  function add(name, content, type) {
    const isStream = Buffer.isBuffer(content);
    const entry = isStream
      ? { name, type: STREAM, length: content.length, binaryProvider: () => new Uint8Array(content) }
      : { name, type, length: 0 };
    const index = entries.push(entry) - 1;
    if (!isStream) entry.children = Object.entries(content).map(([key, value]) => add(key, value, FOLDER));
    return index;
  }
  add('Root Entry', tree, ROOT);
  return Buffer.from(burn(entries));
}
