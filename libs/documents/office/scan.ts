import { damaged, MEBIBYTE, pastLimit } from './refusals.js';
import type { Zip } from './zip.js';

const MAX_ELEMENT_MEBIBYTES = 16;

/** What to find in a part, by names without a prefix. */
interface Sought {
  root: string;
  /** Elements that are handed over whole. None of them may hold another of its name. */
  whole: string[];
  /** Elements of which only the start tag is handed over, as an empty element. */
  starts?: string[];
}

const ATTRIBUTES = `[^<>"']*(?:(?:"[^<"]*"|'[^<']*')[^<>"']*)*`;

/**
 * Cuts elements out of a part without parsing them. A sheet's rows must all be counted while few of them are shown,
 * and finding where a row ends is many times faster than parsing it. `visit` returns true to stop early.
 */
export async function scan(
  zip: Zip,
  path: string,
  { root, whole, starts = [] }: Sought,
  visit: (name: string, xml: string, prefix: string) => boolean | undefined,
): Promise<void> {
  const tags = new RegExp(`<(/?)([\\w.-]+:|)(${[root, ...whole, ...starts].join('|')})(?=[\\s/>])${ATTRIBUTES}>`, 'g');
  let rest = '';
  let hasEnded = false;
  for await (const chunk of zip.text(path)) {
    const text = rest + chunk;
    let done = 0;
    let unfinished: number | undefined;
    tags.lastIndex = 0;
    for (let found = tags.exec(text); found; found = tags.exec(text)) {
      const [tag, slash, prefix = '', name = ''] = found;
      const isEmpty = tag.endsWith('/>');
      let xml = isEmpty ? tag : `${tag.slice(0, -1)}/>`;
      if (!slash && !isEmpty && whole.includes(name)) {
        const endTag = `</${prefix}${name}>`;
        const end = text.indexOf(endTag, tags.lastIndex);
        if (end < 0) {
          unfinished = found.index;
          break;
        }
        tags.lastIndex = end + endTag.length;
        xml = text.slice(found.index, tags.lastIndex);
      }
      done = tags.lastIndex;
      if (name === root) hasEnded = Boolean(slash) || isEmpty;
      else if (!slash && visit(name, xml, prefix)) return;
    }
    rest = text.slice(unfinished ?? Math.max(done, text.lastIndexOf('<')));
    if (rest.length > MAX_ELEMENT_MEBIBYTES * MEBIBYTE) throw pastLimit(MAX_ELEMENT_MEBIBYTES, 'MiB in one row');
  }
  if (!hasEnded) throw damaged(`${path} ends too early`);
}
