import { describe, expect } from 'vitest';
import { safeName } from '../../apps/gateway/uploads.js';
import { flag, scanOf } from '../documents/files.js';
import { startModel } from '../fakes/model/server.js';
import { callsOnce, FINAL_FAIL, PLATFORMS, test, toolResults } from '../support/bot.js';
import { allSentToModels, atRest, GROUP, inGroup, lastPrompt, PNG, sendFile } from './people.js';

const PDF = Buffer.from(`%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 300 100]/Contents 4 0 R
/Resources<</Font<</F1<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>> endobj
4 0 obj <</Length 43>> stream
BT /F1 12 Tf 10 50 Td (Total is 42) Tj ET
endstream endobj
trailer <</Root 1 0 R>>
%%EOF`);
const BINARY = Buffer.from([0, 159, 146, 150, 0, 1, 2]);

/** A model that reads the attached file, and answers with what it read. */
function readsIt(request) {
  const last = request.messages.at(-1);
  if (last.role === 'tool') return { text: `read: ${last.text}` };
  return { toolCalls: [{ name: 'read_file', input: { path: /Attached: (.+) \(/.exec(last.text)[1] } }] };
}

function sendVoice(s) {
  const userId = s.people.asker;
  const voice = s.server.keepFile(Buffer.from('OggS\0spoken'));
  return s.server.pushMessage({ userId, fields: { voice } }).chat.id;
}

describe.each(PLATFORMS)('%s', (platform) => {
  test('a file is taken for what it holds, and one that cannot be read starts no turn', async ({ startBot }) => {
    const s = await startBot(platform);
    await s.sees(
      sendFile(s, platform, { name: 'core.png', data: BINARY }),
      "can't read core.png. Its format is not known",
    );
    const huge = { name: 'huge.txt', data: Buffer.alloc(20 * 2 ** 20 + 1, 'a') };
    await s.sees(sendFile(s, platform, huge), 'my limit is 20 MiB');
    await s.settled();
    expect(s.model.requests).toEqual([]);

    await s.sees(sendFile(s, platform, { name: 'cat.webp', data: PNG }, 'who is this?'), 'answer1');
    expect(lastPrompt(s).images).toEqual([`data:image/png;base64,${PNG.toString('base64')}`]);

    s.main = readsIt;
    const notes = { name: '../my notes.txt', data: Buffer.from('\uFEFFcafé opens\r\n') };
    await s.sees(sendFile(s, platform, notes), 'café opens');
  });

  test('a file from send_file is held with its answer, then uploaded', async ({ startBot }) => {
    const s = await startBot(platform, {
      main: callsOnce(['send_file', { path: 'report.csv' }]),
      judge: () => FINAL_FAIL,
      files: { 'work/report.csv': 'a,b\n' },
      config: { agents: { default: { workspace: './work', tools: { allow: ['send_file'] } } } },
    });
    const place = s.open('the report, please');
    const uploads = () =>
      s
        .shown(place)
        .flatMap(({ files, document, data }) => files ?? (document ? { name: document.file_name, data } : []));
    const card = await s.card('Approve');
    await s.settled();
    expect(toolResults(s.asked('main')[1])[0].isError).toBeFalsy();
    expect(uploads()).toEqual([]);

    s.press(card, 'Approve');
    await s.until(() => uploads().length > 0);
    expect(uploads().map(({ name, data }) => [name, String(data)])).toEqual([['report.csv', 'a,b\n']]);
  });
});

test('a PDF lands in the workspace, where the model reads it', async ({ startBot }) => {
  const s = await startBot('telegram', { main: readsIt });
  await s.sees(sendFile(s, 'telegram', { name: 'bill', data: PDF }), 'Total is 42');
  expect(s.asked('main')[0].messages[0].text).toContain('application/pdf');
});

test('a large picture is scaled, a scan is seen, and a file past the limit or damaged is refused', async ({
  startBot,
}) => {
  const s = await startBot('telegram', { config: { limits: { fileMegabytes: 1 } } });
  const send = (name, data) => sendFile(s, 'telegram', { name, data });
  await s.sees(send('big.txt', Buffer.alloc(2 ** 20 + 1, 'a')), 'my limit is 1 MiB');
  await s.sees(send('bill.pdf', PDF.subarray(0, 20)), "can't read bill.pdf. The PDF seems to be damaged");

  await s.sees(send('screen.png', await flag(8100, 1800).png().toBuffer()), 'answer1');
  expect(lastPrompt(s).images).toHaveLength(1);

  s.main = readsIt;
  await s.sees(send('scan.pdf', await scanOf(1)), 'shown as an image');
  expect(lastPrompt(s).images).toEqual([expect.stringMatching(/^data:image\/jpeg/)]);
});

test('an album is one turn, with its caption', async ({ startBot }) => {
  const s = await startBot('telegram');
  const userId = s.people.asker;
  for (const text of ['compare these', '', ''])
    s.server.pushMessage({ userId, text, photo: PNG, fields: { media_group_id: 'a' } });
  await s.sees(userId, 'answer1');
  await s.settled();
  expect(s.asked('main')).toHaveLength(1);
  expect(lastPrompt(s)).toMatchObject({ text: expect.stringContaining('compare these'), images: { length: 3 } });
});

test('of more images than a request holds, the rest are only named', async ({ startBot }) => {
  // The stand-in would count an image's bytes as tokens.
  const s = await startBot('slack', { main: () => ({ text: 'answer1', usage: { input: 100, cacheWrite: 0 } }) });
  const data = Buffer.concat([PNG, Buffer.alloc(3 * 2 ** 20)]);
  const files = Array.from({ length: 5 }, (_, n) => ({ name: `${n}.png`, data }));
  await s.sees(s.server.say({ user: s.people.asker, mention: true, text: 'compare these', files }).thread, 'answer1');
  expect(lastPrompt(s)).toMatchObject({ text: expect.stringMatching(/4\.png.*is not shown/s), images: { length: 4 } });
});

test('a replied-to photo is seen, and a file that cannot be read gets no refusal', async ({ startBot }) => {
  const s = await startBot('telegram', { config: inGroup });
  const write = (message) => s.server.pushMessage({ userId: s.people.asker, chatId: GROUP, ...message }).message_id;
  write({ text: '@agate_bot what is this?', replyTo: write({ photo: PNG }) });
  await s.sees(GROUP, 'answer1');
  expect(lastPrompt(s).images).toHaveLength(1);

  write({ text: '/ask', replyTo: write({ file: { name: 'clip.mp4', data: BINARY } }) });
  await s.sees(GROUP, 'answer2');
  await s.settled();
  expect(lastPrompt(s).text).toMatch(/clip\.mp4.*quoted message could not be read/s);
  expect(s.texts(GROUP)).toEqual(['answer1', 'answer2']);
});

test('a voice note is transcribed when there is a model for it', async ({ startBot, onTestFinished }) => {
  const ears = await startModel({ transcribe: () => 'book a table' });
  onTestFinished(ears.close);
  const s = await startBot('telegram', {
    env: { OPENAI_API_KEY: 'sk-test-ears', OPENAI_BASE_URL: `${ears.url}/v1` },
    config: { models: { main: 'anthropic/main', judge: 'anthropic/judge', transcribe: 'openai/whisper-1' } },
  });
  await s.sees(sendVoice(s), 'answer1');
  expect(lastPrompt(s).text).toContain('book a table');
});

test('without such a model, its sender is asked to type', async ({ startBot }) => {
  const s = await startBot('telegram');
  await s.sees(sendVoice(s), 'Please type it');
  await s.settled();
  expect(s.model.requests).toEqual([]);
});

test("Slack's sign-in page never reaches the model, and the log names the scope", async ({ startBot }) => {
  const s = await startBot('slack');
  const place = sendFile(s, 'slack', { name: 'plan.txt', data: Buffer.from('x'), signIn: true }, 'read this');
  await s.sees(place, 'answer1');
  expect(s.texts(place)[0]).toContain("can't read plan.txt");
  expect(lastPrompt(s).text).toMatch(/read this.*could not be read/s);
  expect(allSentToModels(s)).not.toContain('Sign in');
  expect(s.bot.log()).toContain('files:read');
});

test('a /stop during a download says only "Stopped", and the next file does not wait for it', async ({ startBot }) => {
  const s = await startBot('telegram');
  s.server.inject({ method: 'getFile', drop: 'silence' });
  const place = sendFile(s, 'telegram', { name: 'slow.png', data: PNG });
  await s.until(() => s.server.calls.some(({ method }) => method === 'getFile'));
  s.say(place, '/stop');
  await s.sees(place, 'Stopped.');
  await atRest(s);

  sendFile(s, 'telegram', { name: 'quick.png', data: PNG });
  await s.sees(place, 'answer1');
  await s.settled();
  expect(s.texts(place)).toEqual(['Stopped.', 'answer1']);
  expect(allSentToModels(s)).not.toContain('slow.png');
});

test.for([
  ['../../.env', '_.._.env'],
  ['a\u0000b\n.txt', 'a_b_.txt'],
  ['..', 'file'],
  [`${'n'.repeat(300)}.pdf`, `${'n'.repeat(60)}.pdf`],
])('file name %# becomes one harmless path segment', ([given, safe]) => {
  expect(safeName(given)).toBe(safe);
});
