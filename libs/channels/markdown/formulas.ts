import type { Code, Paragraph, PhrasingContent } from 'mdast';

// No messenger typesets TeX, so a formula is shown as it was written. None reaches into code or out of it, and the search
// for its end stops where another of its kind starts, which keeps the time linear.

const ENVIRONMENTS = 'equation|align|aligned|gather|multline|eqnarray|split|cases|array|[pbvBV]?matrix';
const NO_CODE = '(?!`|~~~)';
const NO_BLANK_LINE = String.raw`(?!\n[ \t\r]*\n)`;

/** Before a closing $$: it touches the formula, starts a line, is on the opening line, or follows a sign of TeX. */
const AFTER_FORMULA = String.raw`(?<=[^\s(]|\n[ \t>]*|\$\$[^$\n]*|(?:[\\^]|\s=\s)[^$]*)`;

const DISPLAY = [
  // A $$ that starts its line opens a formula. Any other may be a price range or a shell's process id.
  String.raw`\$\$(?<=^[ \t>]*\$\$)(?!\$)(?:${NO_CODE}(?!\$\$)[^])+\$\$`,
  String.raw`(?<![\\$])\$\$(?![$*),.])(?:${NO_CODE}${NO_BLANK_LINE}(?!\$\$)[^])+(?=\$\$)${AFTER_FORMULA}\$\$`,
  String.raw`(?<!\\)\\\[(?:${NO_CODE}(?:[^\\]|\\[^[\]]))+\\\]`,
  String.raw`\\begin\{((?:${ENVIRONMENTS})\*?)\}(?:${NO_CODE}(?!\\(?:begin|end)\{\1\})[^])+\\end\{\1\}`,
].join('|');

const INLINE = [
  String.raw`(?<!\\)\\\((?:${NO_CODE}${NO_BLANK_LINE}(?:[^\\]|\\[^()]))+\\\)`,
  // The dollar signs must touch the formula and no word outside it, so "$5 to $10" holds none.
  String.raw`(?<![\\$A-Za-z\d])\$(?![\s)*])(?:${NO_CODE}(?:[^\\$\n]|\\.))+(?<![\s(])\$(?![A-Za-z\d])`,
  // With spaces inside the dollar signs, it takes a command, a subscript or a power to make a formula.
  String.raw`(?<![\\$\w])\$ (?=[^$\n]*[\\^_])(?:${NO_CODE}[^$\n])+ \$(?!\w)`,
].join('|');

export const FORMULA = new RegExp(`${DISPLAY}|${INLINE}`, 'gm');
const ON_ITS_OWN_LINES = new RegExp(`^(?:${DISPLAY})$`, 'gm');

/** Splits a paragraph around each display formula that has its lines to itself, which becomes a block of code. */
export function setFormulasApart({ children }: Paragraph): (Paragraph | Code)[] {
  const blocks: (Paragraph | Code)[] = [];
  let run: PhrasingContent[] = [];
  const addText = (value: string): void => void (value && run.push({ type: 'text', value }));
  const endRun = (): void => {
    if (run.length > 0) blocks.push({ type: 'paragraph', children: run });
    run = [];
  };
  for (const [position, child] of children.entries()) {
    if (child.type !== 'text') {
      run.push(child);
      continue;
    }
    let from = 0;
    for (const { 0: value, index } of child.value.matchAll(ON_ITS_OWN_LINES)) {
      const end = index + value.length;
      const sharesLine =
        (index === 0 && position > 0) || (end === child.value.length && position < children.length - 1);
      if (sharesLine) continue;
      addText(child.value.slice(from, index).trimEnd());
      endRun();
      blocks.push({ type: 'code', value });
      from = end + 1;
    }
    addText(child.value.slice(from));
  }
  endRun();
  return blocks;
}
