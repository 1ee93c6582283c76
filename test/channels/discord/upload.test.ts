import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { Agent, getGlobalDispatcher, setGlobalDispatcher } from 'undici';
import { expect, onTestFinished, test } from 'vitest';
import { z } from 'zod';
import { createApi } from '../../../libs/channels/discord/api.js';

test('a file is uploaded whichever version of undici was loaded first', async () => {
  const before = getGlobalDispatcher();
  setGlobalDispatcher(new Agent());
  onTestFinished(() => setGlobalDispatcher(before));
  const server = createServer(async (request, response) => {
    const received = { type: request.headers['content-type'], body: await text(request) };
    response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(received));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());

  const api = createApi({ token: 'test-token', apiUrl: `http://127.0.0.1:${server.address().port}` }, 60_000);
  const files = [{ name: 'note.txt', data: Buffer.from('the bytes') }];
  const { type, body } = await api.post('/channels/1/messages', z.any(), { files });
  expect(body).toContain('the bytes');
  expect(body).toContain(`--${type.split('boundary=')[1]}--`);
});
