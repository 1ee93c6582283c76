/** Text with Unix line ends, and without the NULs and lone surrogates that Postgres refuses. */
export const storable = (text: string): string => text.replaceAll('\0', '').replace(/\r\n?/g, '\n').toWellFormed();
