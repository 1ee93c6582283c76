import { rm, stat } from 'node:fs/promises';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { tokenKeyFile } from '../../libs/config/folders.js';
import { pause } from '../../libs/core/time.js';
import { sampleServers } from '../../libs/health/samples.js';
import { cipherFor } from '../../libs/tools/mcp/auth/cipher.js';
import { withoutEcho } from '../../libs/tools/mcp/auth/echo.js';
import { INSTALLATION } from '../../libs/tools/mcp/auth/grant.js';
import { slotOf } from '../../libs/tools/mcp/auth/vault.js';
import { ToolFailure } from '../../libs/tools/tool.js';
import { sendJson } from '../fakes/http.js';
import { query } from '../support/postgres.js';
import { until } from '../tools/mcp/harness.js';
import { dataFolder, installation, oauthServer } from './harness.js';

/** Any other error would make an effect uncertain. */
async function refusalOf(call) {
  const error = await call.catch((thrown) => thrown);
  expect(error).toBeInstanceOf(ToolFailure);
  return error.message;
}

async function signedIn(options?) {
  const site = await installation(options);
  await site.signIn('ops');
  return { ...site, ...(await site.worker()) };
}

test('a running worker says that it needs a sign-in, takes one up, and opens a new session for another account', async () => {
  const { signIn, worker } = await installation();
  const { status, say } = await worker();
  expect(status()[0].problem).toContain('agate connect tracker');
  expect(sampleServers(status())).toMatchObject([{ cause: 'signed_out' }]);
  await signIn('ops');
  await until(() => status()[0].state === 'ready');
  expect(await say('whoami')).toBe('You are ops.');
  await signIn('other');
  expect(await say('whoami')).toBe('You are other.');
});

test('workers that refresh at the same moment spend the rotating token once', async () => {
  const { fake, worker, say } = await signedIn();
  const workers = [{ say }, await worker(), await worker()];
  for (let round = 1; round <= 3; round++) {
    fake.expire();
    const said = await Promise.all([...workers, ...workers].map((each) => each.say('whoami')));
    expect(new Set(said)).toEqual(new Set(['You are ops.']));
    expect(fake.tokenRequests).toHaveLength(1 + round);
  }
});

test('the lock of a worker that died in a refresh runs out', async () => {
  const { fake, url, say } = await signedIn();
  await query(url, `UPDATE credential SET locked_until = now() + interval '0.2 seconds'`);
  fake.expire();
  expect(await say('whoami')).toBe('You are ops.');
});

test('an old token is renewed before it is refused', async () => {
  const { fake } = await signedIn({ expiresIn: 0.001 });
  expect(fake.tokenRequests).toContain('refresh_token');
});

test('an authorization server that is down costs no token, and its error shows none', async () => {
  const { fake, say } = await signedIn();
  fake.expire();
  fake.beforeToken = (res, params) => sendJson(res, 503, params) ?? true;
  const said = await refusalOf(say('whoami'));
  expect(said).toContain('could not be renewed');
  expect(said).not.toContain('refresh-');
  fake.beforeToken = () => false;
  expect(await say('whoami')).toBe('You are ops.');
});

test('after a refresh that was slow to fail, the next call does not wait for one of its own', async () => {
  const { fake, say } = await signedIn();
  const realNow = performance.now.bind(performance);
  let skippedMs = 0;
  const clock = vi.spyOn(performance, 'now').mockImplementation(() => realNow() + skippedMs);
  onTestFinished(() => clock.mockRestore());
  fake.expire();
  fake.beforeToken = (res) => {
    skippedMs += 600_000;
    return sendJson(res, 504, {}) ?? true;
  };
  expect(await refusalOf(say('whoami'))).toContain('could not be renewed');
  fake.beforeToken = () => false;
  expect(await refusalOf(say('whoami'))).toContain('could not be renewed');
  skippedMs += 700_000;
  expect(await say('whoami')).toBe('You are ops.');
});

test('a disconnect during a refresh stands', async () => {
  const { fake, url, say } = await signedIn();
  fake.expire();
  fake.beforeToken = async () => void (await query(url, 'DELETE FROM credential'));
  // This call still runs, unless another request of the session is the one that refreshes.
  await say('whoami').catch(() => {});
  expect(fake.tokenRequests).toContain('refresh_token');
  expect(await refusalOf(say('whoami'))).toContain('not signed in');
});

test('a worker that stops during a refresh stores the new token first', async () => {
  const { fake, say, close, vault } = await signedIn();
  const closed = new Promise((resolve) => {
    fake.beforeToken = () => {
      resolve(close());
      // The reply comes well after the session has been closed.
      return pause(100);
    };
  });
  fake.expire();
  say('whoami').catch(() => {});
  await closed;
  const { tokens } = await vault.at(slotOf(INSTALLATION, 'tracker', fake.url)).read();
  expect(fake.accessTokens.has(tokens.access)).toBe(true);
});

test.for([true, false])('a revoked grant is named, and tried no more (refresh token: %s)', async (refreshes) => {
  const { fake, say, status } = await signedIn({ refreshes });
  fake.revoke();
  for (let calls = 0; calls < 2; calls++)
    expect(await refusalOf(say('whoami'))).toMatch(/run out or been revoked.*agate connect tracker/);
  expect(fake.tokenRequests).toHaveLength(refreshes ? 2 : 1);
  expect(status()).toMatchObject([{ state: 'down', isSignedOut: true, tools: 3 }]);
});

test('the next sign-in asks for a scope that was lacking, and other tools work meanwhile', async () => {
  const { fake, say, signIn, status } = await signedIn();
  expect(await refusalOf(say('close_issue'))).toMatch(/wants a scope.*agate connect tracker/);
  expect(await say('whoami')).toBe('You are ops.');
  expect(status()).toMatchObject([{ state: 'ready', problem: expect.stringContaining('wants a scope') }]);
  await signIn('ops');
  expect(fake.grants.at(-1).scopes).toEqual(['read', 'write']);
  expect(await say('close_issue')).toBe('Closed.');
});

test('a scope that was asked for and not given leads to no further sign-in', async () => {
  const { say, signIn } = await signedIn({ withheldScopes: ['write'] });
  await refusalOf(say('close_issue'));
  await signIn('ops');
  expect(await refusalOf(say('close_issue'))).toBe(
    'The account that is signed in was not given a scope that this needs (write).',
  );
});

test('no token is in the database or in a result, and a disconnect revokes it', async () => {
  const { fake, url, say, vault } = await signedIn();
  expect(await say('echo')).toBe('You sent [redacted].');
  const stored = JSON.stringify(await query(url, 'SELECT * FROM credential'));
  expect(fake.issued.filter((token) => stored.includes(token))).toEqual([]);
  expect(await vault.disconnect({ owner: INSTALLATION })).toEqual([{ server: 'tracker', isRevoked: true }]);
});

test('a changed URL, a wrong key and a lost key each leave the token unused, and say why', async () => {
  const { worker, dataDir } = await signedIn();
  const problemOf = async (options?) => (await worker(options)).status()[0].problem;
  expect(await problemOf({ server: await oauthServer() })).toContain('not signed in');
  expect(await problemOf({ tokenKey: 'k'.repeat(32) })).toContain('The key in AGATE_TOKEN_KEY does not open it');
  await rm(tokenKeyFile(dataDir));
  expect(await problemOf()).toContain('Its key is missing');
});

test("each person's calls use their own token and session, and never those that list the tools", async () => {
  const { fake, signIn, say, tool, url } = await signedIn({ perUser: true });
  expect(tool('tracker__whoami')).toMatchObject({ dataClass: 'personal', perPrincipal: true });
  await Promise.all([signIn('first', 'slack:U1'), signIn('second', 'slack:U2')]);
  const said = await Promise.all(['U1', 'U2', 'U1'].map((id) => say('whoami', id)));
  expect(said).toEqual(['You are first.', 'You are second.', 'You are first.']);
  expect(new Set(fake.calls.map(({ session }) => session)).size).toBe(2);
  expect(await refusalOf(say('whoami', 'U3'))).toContain('not signed in');
  await query(url, `UPDATE credential SET owner = 'slack:U3' WHERE owner = 'slack:U1'`);
  expect(await refusalOf(say('whoami', 'U3'))).toContain('does not open it');
  expect(fake.calls).toHaveLength(3);
});

test.for([
  [true, { state: 'ready', tools: 3 }],
  [false, { isSignedOut: true, problem: expect.stringContaining('lists its tools only to someone who is signed in') }],
])(
  'before any sign-in, a server for each person is asked for its tools (it answers: %s)',
  async ([listsToStrangers, status]) => {
    const { worker } = await installation({ perUser: true, listsToStrangers });
    expect((await worker()).status()).toMatchObject([status]);
  },
);

test('processes that start together agree on one key file, which only its owner can read', async () => {
  const dataDir = await dataFolder();
  const sealed = await Promise.all([1, 2, 3, 4].map(() => cipherFor({ dataDir }).seal('text', 'owner')));
  for (const each of sealed) expect(await cipherFor({ dataDir }).open(each, 'owner')).toBe('text');
  expect((await stat(tokenKeyFile(dataDir))).mode & 0o777).toBe(0o600);
});

test('a sealed text opens with its own context and no other', async () => {
  const cipher = cipherFor({ dataDir: '', tokenKey: 'k'.repeat(32) });
  const property = fc.asyncProperty(
    fc.string({ unit: 'grapheme' }),
    fc.string(),
    fc.string({ minLength: 1 }),
    async (text, context, more) => {
      const sealed = await cipher.seal(text, context);
      expect(await cipher.open(sealed, context)).toBe(text);
      await expect(cipher.open(sealed, context + more)).rejects.toThrow('does not open it');
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 50 });
});

test('a quoted token is taken out wherever a response is cut, and nothing else changes', async () => {
  const token = 'abababab-1';
  const pieces = fc.array(fc.constantFrom(token, 'ab', 'abababab', 'é', '-1', '\n\n'));
  const property = fc.asyncProperty(pieces, fc.integer({ min: 1, max: 12 }), async (parts, size) => {
    const bytes = Buffer.from(parts.join(''));
    const chunks = Array.from({ length: Math.ceil(bytes.length / size) }, (_, at) =>
      bytes.subarray(at * size, (at + 1) * size),
    );
    const response = withoutEcho(new Response(ReadableStream.from(chunks)), token);
    expect(await response.text()).toBe(parts.join('').replaceAll(token, '[redacted]'));
  });
  await fc.assert(property, { seed: 1 });
});
