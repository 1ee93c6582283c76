/** At most `length` UTF-16 units from the start, never half a character. */
export function head(text: string, length: number): string {
  if (text.length <= length) return text;
  const splitsPair = (text.codePointAt(length - 1) ?? 0) > 0xffff;
  return text.slice(0, splitsPair ? length - 1 : length);
}

/** Shortens a text, and says by how much. */
export function clip(text: string, length: number): string {
  const kept = head(text, length);
  return kept === text ? text : `${kept}… [${text.length - kept.length} more characters]`;
}

/** Whether a name fits a pattern in which `*` stands for any run of characters. */
export function matchesPattern(pattern: string, name: string): boolean {
  const [first = '', ...middle] = pattern.split('*');
  const last = middle.pop();
  if (last === undefined) return name === first;
  if (!name.startsWith(first)) return false;
  let from = first.length;
  for (const piece of middle) {
    const at = name.indexOf(piece, from);
    if (at < 0) return false;
    from = at + piece.length;
  }
  return name.length - last.length >= from && name.endsWith(last);
}

/** An email address in lower case. A sign that only resembles a capital, such as the Kelvin sign, stays as it is. */
export const foldEmail = (email: string): string =>
  email.replace(/\p{Lu}/gu, (capital) =>
    capital.toLowerCase().toUpperCase() === capital ? capital.toLowerCase() : capital,
  );

/** The last two are kana marks, which only become combining ones in a compatibility form. */
const LONG_RUN_OF_MARKS = /[\p{M}\uff9e\uff9f]{30}(?=[\p{M}\uff9e\uff9f])/gu;

/**
 * `normalize`, for a text of any origin. Sorting a run of combining marks takes quadratic time, so one that is longer than
 * any language needs is broken up first, as Unicode's stream-safe format does.
 */
export const normalized = (text: string, form: 'NFC' | 'NFKC' | 'NFKD' = 'NFC'): string =>
  text.replace(LONG_RUN_OF_MARKS, '$&\u034f').normalize(form);
