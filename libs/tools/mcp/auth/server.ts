import type { McpServerConfig } from '../../../config/config.js';
import { OperatorError } from '../../../core/errors.js';
import type { Log } from '../../../core/log.js';
import { repeat } from '../../../core/loops.js';
import type { Call } from '../offer.js';
import type { Fetch } from '../sdk.js';
import { type Server, superviseServer } from '../server.js';
import { adviceOnListing, adviceToOperator } from './advice.js';
import { bearerFetch, unsent, unusable } from './bearer.js';
import { AccessFailure, type Grant, type GrantStore, INSTALLATION } from './grant.js';
import { personalSessions } from './personal.js';
import { protectedServerOf } from './sign-in.js';
import { slotOf, type Vault } from './vault.js';

const LOOK_EVERY_MS = 2000;

/**
 * Supervises a server that has `auth`, and reconnects when the installation signs in afresh. Where each person signs in,
 * the installation's session only lists the tools, and it does without a token if the server allows that.
 */
export async function superviseProtected(
  name: string,
  config: McpServerConfig,
  vault: Vault,
  log: Log,
  onChange: () => void,
): Promise<Server> {
  const target = protectedServerOf(config);
  const grantsOf = (owner: string): GrantStore => vault.at(slotOf(owner, name, target.url));
  const grants = grantsOf(INSTALLATION);
  const people = config.auth?.perUser ? personalSessions(name, config, target, grantsOf) : undefined;
  const withToken = bearerFetch(target, grants, (need) => adviceToOperator(name, need));
  let grant: Grant | undefined;
  let keyProblem: string | undefined;
  let refusesStrangers = false;
  let server: Server | undefined;

  async function look(): Promise<void> {
    const earlier = grant?.id;
    try {
      [grant, keyProblem] = [await grants.read(), undefined];
    } catch (error) {
      if (!(error instanceof OperatorError)) throw error;
      [grant, keyProblem] = [undefined, unusable(error)];
    }
    if (grant && grant.id !== earlier) server?.reconnect();
  }

  function whySignedOut(): string | undefined {
    if (keyProblem || grant?.tokens) return keyProblem;
    if (people) return refusesStrangers && server?.status().state === 'down' ? adviceOnListing(name) : undefined;
    return adviceToOperator(name, grant ? 'again' : 'first');
  }

  const forListing: Fetch = async (url, init) => {
    if (grant?.tokens) return withToken(url, init);
    const response = await fetch(url, init);
    if (response.status !== 401) return response;
    refusesStrangers = true;
    await response.body?.cancel();
    throw new AccessFailure(adviceOnListing(name), 'first');
  };

  const asInstallation =
    (call: Call): Call =>
    async (...request) => {
      await look().catch(unsent);
      const why = whySignedOut();
      if (why) throw new AccessFailure(why);
      return call(...request);
    };

  await look().catch((err: unknown) => log.warn({ err }, 'The sign-in to an MCP server could not be read.'));
  const access = people ? { fetch: forListing, wrap: () => people.call } : { fetch: withToken, wrap: asInstallation };
  const supervised = superviseServer(name, config, log, onChange, access);
  server = supervised;
  const closing = new AbortController();
  const looking = repeat({ name: 'look for a new sign-in', everyMs: LOOK_EVERY_MS, log, signal: closing.signal }, look);

  return {
    ...supervised,
    status() {
      const status = supervised.status();
      const problem = whySignedOut();
      if (problem && status.state !== 'off') return { ...status, state: 'down', problem, isSignedOut: true };
      if (!grant?.wanted || status.state !== 'ready') return status;
      return { ...status, problem: [status.problem, adviceToOperator(name, 'scope')].filter(Boolean).join('\n') };
    },
    async close() {
      closing.abort();
      await Promise.all([looking.done, supervised.close(), people?.close()]);
      await vault.settled();
    },
  };
}
