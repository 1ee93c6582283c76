/** Short enough to type on a phone. */
export const MEMORY_ID_LENGTH = 12;
export const MEMORY_ID = new RegExp(`^[0-9a-f]{${MEMORY_ID_LENGTH}}$`);
