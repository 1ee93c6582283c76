// Audio is counted in tokens like any other input, so that the same prices and limits hold for it.

export const AUDIO_TOKENS_PER_MINUTE = 1000;

/** Speech is seldom packed tighter than 32 kbit/s, so an estimate from the size errs on the high side. */
const USUAL_BYTES_PER_SECOND = 4000;
const OPUS = { samplesPerSecond: 48_000, mostBytesPerSecond: 64_000 };

export const tokensOfSeconds = (seconds: number): number => Math.ceil((seconds * AUDIO_TOKENS_PER_MINUTE) / 60);

/** The length of a recording. Voice notes are mostly Ogg Opus, whose last page counts the samples up to its end. */
export function secondsOf(audio: Uint8Array): number {
  const bytes = Buffer.from(audio.buffer, audio.byteOffset, audio.length);
  const isOpus = bytes.toString('latin1', 0, 4) === 'OggS' && bytes.toString('latin1', 28, 36) === 'OpusHead';
  const lastPage = isOpus ? bytes.lastIndexOf('OggS\0', -14) : -1;
  const seconds = lastPage > 0 ? Number(bytes.readBigInt64LE(lastPage + 6)) / OPUS.samplesPerSecond : 0;
  // The sender wrote that count, so it is believed only where the size bears it out.
  const isPlausible = seconds >= bytes.length / OPUS.mostBytesPerSecond && seconds <= bytes.length / 100;
  return isPlausible ? seconds : bytes.length / USUAL_BYTES_PER_SECOND;
}
