import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { silentLog } from '../../libs/core/log.js';
import { textOf } from '../../libs/core/messages.js';
import { saveCredential } from '../../libs/store/credentials.js';
import { openStore } from '../../libs/store/store.js';
import { INSTALLATION } from '../../libs/tools/mcp/auth/grant.js';
import { beginSignIn, finishSignIn } from '../../libs/tools/mcp/auth/sign-in.js';
import { openVault, slotOf } from '../../libs/tools/mcp/auth/vault.js';
import { startOAuth } from '../fakes/oauth.js';
import { createDatabase, dropDatabase } from '../support/postgres.js';
import { connect, http } from '../tools/mcp/harness.js';

export const REDIRECT = 'http://127.0.0.1:1/callback';

export async function oauthServer(options?) {
  const fake = await startOAuth(options);
  onTestFinished(fake.close);
  return fake;
}

export async function dataFolder() {
  const dataDir = await mkdtemp(join(tmpdir(), 'agate-tokens-'));
  onTestFinished(() => rm(dataDir, { recursive: true, force: true }));
  return dataDir;
}

export async function grantFrom(fake, account, { server = { url: fake.url }, earlier = undefined } = {}) {
  const { link, pending } = await beginSignIn(server, REDIRECT, earlier);
  return finishSignIn(pending, new URL(await fake.approve(link, account)).searchParams);
}

/** A database, a data folder and a server named `tracker`. Each `worker` has connections of its own. */
export async function installation({ perUser = false, ...options } = {}) {
  const [fake, url, dataDir] = await Promise.all([oauthServer(options), createDatabase(), dataFolder()]);
  const store = openStore(url, silentLog);
  onTestFinished(() => store.close().then(() => dropDatabase(url)));
  const vault = openVault(store, { dataDir });

  async function signIn(account, owner = INSTALLATION) {
    const slot = slotOf(owner, 'tracker', fake.url);
    const grant = await grantFrom(fake, account, { earlier: await vault.at(slot).read() });
    await saveCredential(store, { ...slot, sealed: await vault.seal(slot, grant) });
  }

  async function worker({ server = fake, ...state } = {}) {
    const servers = await connect({ tracker: http(server, { auth: { perUser, scopes: [] } }) });
    await servers.connectProtected(store, { dataDir, ...state });
    async function say(tool, id = 'U1') {
      const scope = { principal: { kind: 'person', platform: 'slack', id, name: id } };
      const call = servers.tool(`tracker__${tool}`).bind({});
      return textOf((await call.run({ scope }, new AbortController().signal)).content);
    }
    return { ...servers, say };
  }
  return { fake, url, store, dataDir, vault, signIn, worker };
}
