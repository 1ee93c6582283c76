import { type Sql, sql } from './sql.js';

// Both sides are given words with spaces between them. Postgres stems the English ones and drops the commonest.

export const vectorOf = (terms: Sql): Sql => sql`to_tsvector('english', ${terms})`;

/** Matches any of the terms, since a question seldom has only the words of its answer. Rank sorts them out. */
export const queryOf = (terms: readonly string[]): Sql =>
  sql`replace(plainto_tsquery('english', ${terms.join(' ')})::text, '&', '|')::tsquery`;
