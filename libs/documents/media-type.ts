export const UNKNOWN_TYPE = 'application/octet-stream';

/** The type of a binary file, by its first bytes. */
export async function mediaTypeOf(data: Uint8Array): Promise<string> {
  const { fileTypeFromBuffer } = await import('file-type');
  return (await fileTypeFromBuffer(data).catch(() => undefined))?.mime ?? UNKNOWN_TYPE;
}
