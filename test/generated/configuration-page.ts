// The key tables of docs/configuration.md. The rest of that page is written by hand.
import { configKeys } from './config-keys.js';

/** A comment that names top-level keys, and the table that was last written below it. */
const TABLE = /^(<!-- Generated: (.+) -->\n)(?:\n(?:\|.*\n)+)?/gm;

const keysUnder = (section) => configKeys.filter(({ path }) => path.split(/\W/)[0] === section);

const rowOf = ({ path, meaning, isRequired, byDefault }) =>
  `| \`${path}\` | ${isRequired ? 'required' : (byDefault ?? '')} | ${meaning.replaceAll('|', '\\|')} |\n`;

export const withKeyTables = (page) =>
  page.replace(TABLE, (_, comment, sections) => {
    const rows = sections.split(' ').flatMap(keysUnder).map(rowOf);
    return `${comment}\n| Key | Default | Meaning |\n|---|---|---|\n${rows.join('')}`;
  });
