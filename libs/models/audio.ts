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

/** One second of silence as a WAV file: one channel of 16-bit samples, at 16 kHz. */
export function secondOfSilence(): Uint8Array {
  const [headerBytes, samplesPerSecond, sampleBytes] = [44, 16_000, 2];
  const dataBytes = samplesPerSecond * sampleBytes;
  const wav = Buffer.alloc(headerBytes + dataBytes);
  wav.write('RIFF', 0);
  wav.writeUInt32LE(wav.length - 8, 4);
  wav.write('WAVEfmt ', 8);
  wav.writeUInt32LE(16, 16); // The length of the format's description.
  wav.writeUInt16LE(1, 20); // PCM.
  wav.writeUInt16LE(1, 22); // Channels.
  wav.writeUInt32LE(samplesPerSecond, 24);
  wav.writeUInt32LE(dataBytes, 28); // Bytes a second.
  wav.writeUInt16LE(sampleBytes, 32);
  wav.writeUInt16LE(sampleBytes * 8, 34);
  wav.write('data', 36);
  wav.writeUInt32LE(dataBytes, 40);
  return wav;
}
