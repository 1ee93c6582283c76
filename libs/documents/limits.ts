// The reader's limits, which docs/files.md states. The size of a file is the caller's to limit.

/** The text of one reading, unless the caller asks for another amount. With its notes, it fits one tool result. */
export const READING_CHARACTERS = 23_000;

/** For one file. It is less than a tool call has, so that the model hears the cause. */
export const PARSE_SECONDS = 25;
export const PARSER_HEAP_MIB = 512;
/** All of a parser's memory, with the buffers and native code that its heap does not count. */
export const PARSER_MEMORY_MIB = 1024;
export const PARSERS_AT_ONCE = 4;

/** The largest image that is opened. Phones take photos of 108 megapixels. */
export const MAX_MEGAPIXELS = 120;
/** What the strictest provider takes: 5 MB as base64, and 2000 pixels a side once a request has over 20 images. */
export const MODEL_IMAGE_BYTES = 3.5 * 2 ** 20;
export const MODEL_IMAGE_SIDE = 2000;

export const PAGES_AT_ONCE = 100;
export const SCANNED_PAGES_AT_ONCE = 8;
