import { extname } from 'node:path';
import type { Passage } from '../../core/passage.js';
import { head } from '../../core/text.js';
import type { Section } from '../../documents/reading.js';
import { type Block, markdownBlocks, paragraphs, rows } from './blocks.js';
import { withoutFrontMatter } from './front-matter.js';
import { createPacker } from './pack.js';

export type Piece = Pick<Passage, 'titles' | 'place' | 'text'>;

const TITLE_CHARACTERS = 150;
const TITLE_PATH_CHARACTERS = 330;
/** In code and in settings, `#` starts a comment. */
const CODE = /^\.(py|rb|pl|r|sh|bash|zsh|ps1|ya?ml|toml|ini|cfg|conf|properties|tf|mk|[jt]sx?|json|sql|log)$/;

interface Heading {
  level: number;
  title: string;
  place?: string;
}

const linesOf = (text: string): string[] => text.split('\n').map((line) => line.trimEnd());

const short = (title: string): string => head(title.replace(/\s+/g, ' ').trim(), TITLE_CHARACTERS);

/** The reader of Office files writes a slide's number and a sheet's name as a heading. */
function placed({ level, title }: Heading): Heading {
  const [, slide, rest = ''] = /^Slide (\d+)(?: \(hidden\))?(?:: (.*))?$/.exec(title) ?? [];
  if (slide) return { level, title: rest, place: `slide ${slide}` };
  const sheet = /^Sheet (.*): (?:no values|[\d,]+ rows?, [\d,]+ columns?)$/.exec(title)?.[1];
  return sheet ? { level, title: '', place: `sheet ${short(sheet)}` } : { level, title };
}

/** The outermost headings give way if the path is too long. One that the next only repeats is left out. */
function titlesOf(path: Heading[]): string[] {
  const titles = path
    .filter(({ level, title }, at) => {
      const next = path[at + 1]?.title;
      return title && title !== next && !(level === 0 && next && title.startsWith(next));
    })
    .map(({ title }) => short(title));
  while (titles.join(' › ').length > TITLE_PATH_CHARACTERS) titles.shift();
  return titles;
}

function* piecesOf(
  blocks: Iterable<Block>,
  { title, place, isOffice }: { title?: string; place?: string; isOffice?: boolean } = {},
): Generator<Piece> {
  const packer = createPacker();
  let path: Heading[] = title ? [{ level: 0, title }] : [];
  let titles = titlesOf(path);
  let hasText = false;

  function* piece(text: string): Generator<Piece> {
    const where = path.findLast((heading) => heading.place)?.place ?? place;
    if (text.trim()) yield { titles, ...(where && { place: where }), text };
  }
  /** A heading with nothing under it may be all that a slide says. */
  function endSection(nextLevel: number): Generator<Piece> {
    const last = path.at(-1);
    return piece(packer.end() || (!hasText && last && last.level >= nextLevel ? last.title : ''));
  }

  for (const block of blocks) {
    if (block.kind === 'text') {
      hasText = true;
      for (const text of packer.add(block)) yield* piece(text);
      continue;
    }
    yield* endSection(block.level);
    path = [...path.filter(({ level }) => level < block.level), isOffice ? placed(block) : block];
    titles = titlesOf(path);
    hasText = false;
  }
  yield* endSection(0);
}

/** Splits a document, as `libs/documents` has read it, along its headings. The text has Unix line ends. */
export function* splitDocument(name: string, sections: Section[]): Generator<Piece> {
  const [first] = sections;
  if (!first) return;
  if (first.place === undefined) {
    const [ending, all] = [extname(name).toLowerCase(), linesOf(first.text)];
    if (/^\.[ct]sv$/.test(ending)) return yield* piecesOf(rows(all));
    if (CODE.test(ending)) return yield* piecesOf(paragraphs(all));
    const { title, lines } = withoutFrontMatter(all);
    yield* piecesOf(markdownBlocks(lines), { title });
  } else if (sections.every(({ place }, at) => place === `page ${at + 1}`)) {
    for (const { place, text } of sections) yield* piecesOf(paragraphs(linesOf(text)), { place });
  } else {
    const markdown = sections.map(({ text }) => text).join('');
    yield* piecesOf(markdownBlocks(linesOf(markdown)), { isOffice: true });
  }
}
