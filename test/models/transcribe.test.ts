import { LLMock } from '@copilotkit/aimock';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { secondsOf } from '../../libs/models/audio.js';
import { openTranscriber } from '../../libs/models/transcribe.js';
import { startModel } from '../fakes/model/server.js';
import { KEY, NEVER, QUICK, refOf } from './harness.js';

const AUDIO = Buffer.from([0x4f, 0x67, 0x67, 0x53, 0, 0xff, 0x0d, 0x0a]);

async function open(url, api = 'openai-responses') {
  const providers = { own: { api, baseUrl: `${url}/v1`, apiKey: KEY } };
  const transcribe = await openTranscriber(refOf('own/whisper-1'), { providers, modelInfo: {} }, QUICK);
  return (...call) => transcribe(...call, (_call, _signal, run) => run({}));
}

async function standIn(transcribe) {
  const far = await startModel({ transcribe });
  onTestFinished(far.close);
  return open(far.url);
}

test('a recording is sent whole, again after a passing error', async () => {
  const heard = vi.fn().mockRejectedValueOnce(new Error('Busy')).mockReturnValue(' Hello. \n');
  expect(await (await standIn(heard))(AUDIO, 'voice.ogg', NEVER)).toBe('Hello.');
  const sent = { model: 'whisper-1', file: { filename: 'voice.ogg', data: AUDIO } };
  expect(heard.mock.calls).toMatchObject([[sent], [sent]]);
});

test("aimock's transcript is read", async () => {
  const mock = new LLMock({ host: '127.0.0.1', port: 0 }).onTranscription({ transcription: { text: 'Hello.' } });
  const transcribe = await open(await mock.start());
  onTestFinished(() => mock.stop());
  expect(await transcribe(AUDIO, 'voice.ogg', NEVER)).toBe('Hello.');
});

test('a reply without a transcript is an error', async () => {
  await expect((await standIn(() => undefined))(AUDIO, 'voice.ogg', NEVER)).rejects.toMatchObject({
    kind: 'bad_reply',
  });
});

test('a recording over the limit is not sent', async () => {
  const heard = vi.fn();
  await expect((await standIn(heard))(new Uint8Array(26 * 2 ** 20), 'voice.ogg', NEVER)).rejects.toThrow('at most');
  expect(heard).not.toHaveBeenCalled();
});

test('a provider that takes no audio is refused at the start', async () => {
  await expect(open('http://127.0.0.1:1', 'anthropic')).rejects.toThrow('takes no audio');
});

function opus(samples, bytes) {
  const audio = Buffer.alloc(bytes);
  audio.write('OggS');
  audio.write('OpusHead', 28);
  audio.write('OggS', bytes - 100);
  audio.writeBigInt64LE(BigInt(samples), bytes - 94);
  return audio;
}

test.each([
  ['Ogg Opus', opus(48_000 * 90, 200_000), 90],
  ['Ogg Opus that understates its length', opus(1, 200_000), 50],
  ['Ogg Opus that overstates its length', opus(2 ** 50, 200_000), 50],
  ['another format', Buffer.alloc(200_000), 50],
])('the length of %s', (_, audio, seconds) => {
  expect(secondsOf(audio)).toBe(seconds);
});

test('any bytes have a length that their size bears out', () => {
  const head = opus(0, 200).subarray(0, 36);
  const piece = fc.oneof(fc.uint8Array({ maxLength: 20 }), fc.constant(Buffer.from('OggS\0')));
  const holds = fc.property(fc.array(piece), (pieces) => {
    const audio = Buffer.concat([head, ...pieces]);
    return secondsOf(audio) >= audio.length / 64_000 && secondsOf(audio) <= audio.length / 100;
  });
  fc.assert(holds, { seed: 7 });
});
