import type { Command } from 'commander';
import { InvalidArgumentError, Option } from 'commander';
import type { Config, McpServerConfig } from '../../../libs/config/config.js';
import { requireVariables } from '../../../libs/config/load.js';
import { configError } from '../../../libs/config/problems.js';
import { OperatorError } from '../../../libs/core/errors.js';
import { osUserName } from '../../../libs/core/os-user.js';
import { listCredentials, saveCredential } from '../../../libs/store/credentials.js';
import type { Store } from '../../../libs/store/store.js';
import { INSTALLATION } from '../../../libs/tools/mcp/auth/grant.js';
import { beginSignIn, finishSignIn, protectedServerOf } from '../../../libs/tools/mcp/auth/sign-in.js';
import { openVault, slotOf } from '../../../libs/tools/mcp/auth/vault.js';
import { listenForRedirect } from '../connect/redirect.js';
import { inert, show, table, when } from '../output.js';
import { personOf } from '../person.js';
import { withStore, withStoreOrNew } from '../with-store.js';

const DEFAULT_PORT = 8765;

interface Options {
  me?: boolean;
  port?: number;
  list?: boolean;
  disconnect?: boolean;
  person?: string;
  json?: boolean;
}

function serverNamed({ mcp, file }: Config, typed: string): [string, McpServerConfig] {
  const entries = Object.entries(mcp);
  const found =
    entries.find(([name]) => name === typed) ?? entries.find(([name]) => name.toLowerCase() === typed.toLowerCase());
  if (found?.[1].auth) return found;
  if (found) throw new OperatorError(`mcp.${found[0]} has no auth. Add "auth: oauth" to it in ${file}.`);
  const names = entries.flatMap(([name, { auth }]) => (auth ? name : []));
  const others = names.length > 0 ? `These have auth: ${names.join(', ')}.` : 'Add it under mcp, with "auth: oauth".';
  throw new OperatorError(`${file} has no MCP server ${JSON.stringify(typed)}. ${others}`);
}

function ownerOf(config: Config, { me, person }: Options): string {
  if (me) return `local:${osUserName()}`;
  if (person === undefined) return INSTALLATION;
  const found = personOf(config, person);
  if (!found) throw new OperatorError('Give --person as PLATFORM:USER_ID, such as slack:U0123ABCD.');
  return `${found.platform}:${found.id}`;
}

async function signIn(store: Store, config: Config, typed: string, options: Options): Promise<void> {
  const [name, entry] = serverNamed(config, typed);
  requireVariables(config, `mcp.${name}.`);
  if (entry.unset.length > 0) throw configError(entry.unset, config.secrets);
  if (options.person)
    throw new OperatorError('A person signs in from their own chat. --person goes with --disconnect.');
  if (options.me && !entry.auth?.perUser)
    throw new OperatorError('--me goes with "auth: oauth-per-user". Leave it out.');
  const server = protectedServerOf(entry);
  const vault = openVault(store, config.state);
  const slot = slotOf(ownerOf(config, options), name, server.url);
  // Signing in again is also the way out after a lost key.
  const earlier = await vault
    .at(slot)
    .read()
    .catch(() => undefined);

  const mayMove = options.port === undefined && server.clientId === undefined;
  const redirect = await listenForRedirect(options.port ?? DEFAULT_PORT, mayMove, process.stdin);
  try {
    const { link, pending } = await beginSignIn(server, redirect.uri, earlier);
    console.log(`Open this link in a browser, and sign in to ${name}:\n\n${link}\n`);
    console.log('A browser on another machine ends at a page that does not load. Paste the address of that page here.');
    const grant = await finishSignIn(pending, await redirect.arrival(pending.state));
    await saveCredential(store, { ...slot, sealed: await vault.seal(slot, grant) });
  } catch (error) {
    // It may quote the server.
    throw error instanceof OperatorError ? new OperatorError(inert(error.message)) : error;
  } finally {
    redirect.close();
  }
  const onlyLists =
    entry.auth?.perUser && !options.me ? ' This only lists its tools: each person signs in for their own calls.' : '';
  console.log(`Signed in to ${name}. A running Agate needs no restart.${onlyLists}`);
}

/** The server need not be in the config any longer. */
async function disconnect(store: Store, config: Config, typed: string, options: Options): Promise<void> {
  const owner = ownerOf(config, options);
  const server = Object.keys(config.mcp).find((name) => name.toLowerCase() === typed.toLowerCase()) ?? typed;
  const [ended] = await openVault(store, config.state).disconnect({ owner, server });
  if (!ended) throw new OperatorError(`There is no such sign-in. \`agate connect ${server} --list\` shows them.`);
  const rest = ended.isRevoked
    ? 'revoked and deleted.'
    : "deleted. The server has not revoked them, so end Agate's access there too.";
  console.log(`Disconnected from ${server}. The tokens are ${rest}`);
}

async function list(store: Store, typed: string | undefined, options: Options): Promise<void> {
  const all = await listCredentials(store, {});
  const rows = all
    .filter(({ server }) => typed === undefined || server.toLowerCase() === typed.toLowerCase())
    .map(({ server, owner, connectedAt }) => ({ server, owner, connectedAt }));
  show(options, rows, () =>
    rows.length === 0
      ? 'Nobody is signed in. `agate connect NAME` signs in.'
      : table([
          ['SERVER', 'OWNER', 'SINCE (UTC)'],
          ...rows.map((row) => [row.server, row.owner, when(row.connectedAt)]),
        ]),
  );
}

function portOf(typed: string): number {
  if (/^\d{1,5}$/.test(typed) && Number(typed) <= 65_535) return Number(typed);
  throw new InvalidArgumentError('Give a port from 0 to 65535.');
}

export const define = (command: Command): Command =>
  command
    .description('sign in to an MCP server that has auth, or list or end the sign-ins')
    .argument('[name]', "the server's name under mcp; without it, list every sign-in")
    .option('--port <port>', `where the browser comes back to, on 127.0.0.1 (default: ${DEFAULT_PORT})`, portOf)
    .option('--me', 'your own sign-in, for a terminal or an MCP host, where each person has one')
    .addOption(new Option('--list', 'list who is signed in').conflicts('disconnect'))
    .option('--disconnect', 'end the sign-in')
    .addOption(
      new Option('--person <id>', "with --disconnect, a person's sign-in, as PLATFORM:USER_ID").conflicts('me'),
    )
    .option('--json', 'print the list as JSON')
    .action((name: string | undefined, options: Options) => {
      if (name === undefined && options.disconnect) throw new OperatorError('Name the server to disconnect from.');
      if (name === undefined || options.list) return withStore((store) => list(store, name, options));
      if (options.disconnect) return withStore((store, { config }) => disconnect(store, config, name, options));
      return withStoreOrNew((store, { config }) => signIn(store, config, name, options));
    });
