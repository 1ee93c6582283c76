import { fileTypeFromBuffer } from 'file-type';
import { expect, onTestFinished, test, vi } from 'vitest';
import { checkTranscriber } from '../../apps/cli/doctor/models.js';
import { checkSearch, checkTraces } from '../../apps/cli/doctor/services.js';
import { sendJson, serve } from '../fakes/http.js';
import { startModel } from '../fakes/model/server.js';
import { secured } from '../fakes/proxy.js';
import { behindProxy } from './behind.js';

const transcriberAt = (url) =>
  checkTranscriber(
    { provider: 'own', id: 'whisper-1' },
    {
      providers: { own: { api: 'openai-chat', baseUrl: url, apiKeyEnv: 'OWN_KEY', apiKey: 'own-key' } },
      modelInfo: {},
    },
  );

const CHECKS = {
  search: (url) => checkSearch({ web: { search: { engine: 'searxng', url } } }),
  traces: (url) => checkTraces({ tracesUrl: url }),
  transcription: transcriberAt,
};

const outcomeOf = async (service, url) =>
  [await CHECKS[service](url)].flat().map(({ status, message }) => `${status}: ${message}`);

async function answering(status) {
  const requests = [];
  const server = await serve((req, res) => {
    requests.push(req.url);
    sendJson(res, status, { results: [], text: '' });
  });
  onTestFinished(server.close);
  return { ...server, requests };
}

test.each([
  ['search', 200, /^ok/],
  ['search', 403, /^failed: .*search\.formats/],
  ['traces', 200, /^ok/],
  ['traces', 404, /^warning: .*Not Found.*OTEL_EXPORTER_OTLP_ENDPOINT/],
  ['transcription', 200, /^ok/],
  ['transcription', 401, /^failed: .*Set OWN_KEY/],
])('doctor calls %s once, and reports its %i', async (service, status, outcome) => {
  const { url, requests } = await answering(status);
  expect(await outcomeOf(service, url)).toEqual([expect.stringMatching(outcome)]);
  expect(requests).toHaveLength(1);
});

test.each(Object.keys(CHECKS))('doctor names a proxy that keeps %s out', async (service) => {
  Object.assign(await behindProxy(), { refusal: 403 });
  const { url } = await answering(200);
  expect(await outcomeOf(service, secured(url))).toEqual([expect.stringMatching(/^(failed|warning): .*NO_PROXY/)]);
});

test('doctor does not call Brave without a key', async () => {
  const { url, requests } = await answering(200);
  expect(await checkSearch({ web: { search: { engine: 'brave', url } } })).toMatchObject([{ status: 'warning' }]);
  expect(requests).toEqual([]);
});

test('the transcriber is sent a WAV file of one second', async () => {
  const transcribe = vi.fn(() => '');
  const far = await startModel({ transcribe });
  onTestFinished(far.close);
  await transcriberAt(far.url);
  const [[{ file }]] = transcribe.mock.calls;
  expect(await fileTypeFromBuffer(file.data)).toMatchObject({ ext: 'wav' });
  const [bytesPerSecond, samplesBytes] = [28, 40].map((offset) => file.data.readUInt32LE(offset));
  expect([samplesBytes, file.data.length - 44]).toEqual([bytesPerSecond, bytesPerSecond]);
});
