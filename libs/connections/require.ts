import type { McpServerConfig } from '../config/config.js';
import { OperatorError } from '../core/errors.js';
import { newId, sha256 } from '../core/ids.js';
import { memoized } from '../core/memo.js';
import { principalKey } from '../core/principal.js';
import { Parked } from '../core/waiting.js';
import { consoleUrl } from '../review/sign-in.js';
import type { Slot } from '../store/credentials.js';
import { joinLine } from '../store/lines.js';
import { queueParts } from '../store/outbox.js';
import { findSignIn, linkMessageOf, signInLine, startSignIn } from '../store/sign-ins.js';
import { tally } from '../store/tally.js';
import type { Grant } from '../tools/mcp/auth/grant.js';
import { beginSignIn, protectedServerOf } from '../tools/mcp/auth/sign-in.js';
import { openVault, slotOf } from '../tools/mcp/auth/vault.js';
import type { TurnContext } from '../turns/context.js';
import { type Invitation, linkPart, undeliveredPart, waitingPart } from './messages.js';
import { CALLBACK_PATH, MAX_LINKS, SIGN_IN_MINUTES, SIGN_IN_MS } from './terms.js';

const FIRST_LOOK_MS = 1000;
const LONGEST_SLEEP_MS = 30_000;

interface NamedServer {
  name: string;
  config: McpServerConfig;
}

/** The sign-in that a turn lacks, and the grant that it is to replace. */
interface Lack {
  server: NamedServer;
  slot: Slot;
  invitation: Invitation;
  earlier?: Grant;
}

/** The calls of a batch that run side by side share one link. */
const linksUnderWay = memoized((_: TurnContext) => new Map<string, Promise<void>>());

/** A scope that is lacking holds up only the tools that needed it, unless the server wanted it for the whole session. */
function covers(grant: Grant | undefined, tool: string): boolean {
  if (!grant?.tokens) return false;
  return !grant.wanted || (grant.wanted.tools.length > 0 && !grant.wanted.tools.includes(tool));
}

/** The invitation for this turn's asker, or why they get none. */
function invitationFor({ turn: { opening }, scope, conduct }: TurnContext, server: string): Invitation | string {
  const { asker, id: turnId } = opening;
  const { address } = asker;
  if (address.platform === 'local') return `Tell them to run: agate connect ${server} --me`;
  if (scope.mode !== 'SCHEDULER' && !conduct.isQuiet) return { asker: { ...asker, address }, turnId, server };
  return `Nobody is waiting for this turn, so no link was sent. They get one when they ask you in a chat to use ${server}.`;
}

async function sendLink({ claim }: TurnContext, { server, slot, invitation, earlier }: Lack): Promise<void> {
  const { config, store } = claim;
  const origin = await consoleUrl(config, store);
  if (!origin) throw new OperatorError('The console, to which a browser comes back, is not running.');
  if ((await tally(store, signInLine(slot.owner), SIGN_IN_MS)).count > MAX_LINKS)
    throw new OperatorError(`They have had ${MAX_LINKS} links in ${SIGN_IN_MINUTES} minutes, and have to wait.`);
  const { link, pending } = await beginSignIn(protectedServerOf(server.config), origin + CALLBACK_PATH, earlier);
  const id = newId();
  const sealed = await openVault(store, config.state).seal(slot, pending);
  const signIn = { ...slot, id, sealed, name: invitation.asker.person.name, stateHash: sha256(pending.state) };
  claim.signal.throwIfAborted();
  await startSignIn(store, signIn, SIGN_IN_MS, [linkPart(invitation, id, link)]);
}

/** Sees that the person has a link, and tells the chat. Returns how soon the turn should look again by itself. */
async function invite(context: TurnContext, lack: Lack): Promise<number> {
  const { store } = context.claim;
  const { server, slot, invitation } = lack;
  const signIn = await findSignIn(store, slot);
  if (!signIn) {
    const links = linksUnderWay(context);
    const sending = links.get(server.name) ?? sendLink(context, lack).finally(() => links.delete(server.name));
    links.set(server.name, sending);
    await sending;
  }
  const { state = 'pending', turnId = invitation.turnId } = (signIn && (await linkMessageOf(store, signIn.id))) ?? {};
  const linkSaysItAll = invitation.asker.dm && turnId === invitation.turnId;
  await queueParts(store, [
    ...(linkSaysItAll ? [] : [waitingPart(invitation)]),
    ...(signIn && state === 'failed' ? [undeliveredPart(invitation, signIn.id)] : []),
  ]);
  const { leftMs = SIGN_IN_MS } = signIn ?? {};
  const isOnItsWay = state !== 'sent' && state !== 'failed';
  return Math.min(leftMs, isOnItsWay ? Math.max(FIRST_LOOK_MS, SIGN_IN_MS - leftMs) : Infinity);
}

/**
 * Returns nothing if the person whom the turn acts for is signed in to a server, and otherwise what to tell the model.
 * While they may yet sign in, it throws `Parked`. A turn has one deadline for each server, however often it asks.
 */
export async function requireSignIn(
  context: TurnContext,
  server: NamedServer,
  tool: string,
): Promise<string | undefined> {
  const { claim, turn } = context;
  const { principal } = turn.opening;
  const { name } = server;
  if (principal.kind !== 'person') {
    const who = principal.kind === 'operator' ? "the operator's schedule" : `a ${principal.kind}`;
    return `${name} works only with a person's own sign-in, and this turn acts for ${who}, so nothing was run. Say that a person has to ask for this.`;
  }
  const slot = slotOf(principalKey(principal), name, protectedServerOf(server.config).url);
  const grants = openVault(claim.store, claim.config.state).at(slot);
  const notSignedIn = `This person has to sign in to ${name} first, so nothing was run.`;
  try {
    const earlier = await grants.read();
    if (covers(earlier, tool)) return undefined;
    const invitation = invitationFor(context, name);
    if (typeof invitation === 'string') return `${notSignedIn} ${invitation}`;

    turn.progress.signInsUntil = { [name]: Date.now() + SIGN_IN_MS, ...turn.progress.signInsUntil };
    const leftMs = (turn.progress.signInsUntil[name] ?? 0) - Date.now();
    if (leftMs <= 0)
      return `${notSignedIn} They did not within ${SIGN_IN_MINUTES} minutes. Do not try again now. Tell them that they can ask again.`;
    const lookInMs = await invite(context, { server, slot, invitation, earlier });
    await joinLine(claim.store, claim, signInLine(slot.owner), Math.min(lookInMs, leftMs, LONGEST_SLEEP_MS));
    // They may have finished just before the session joined, and then nobody was called.
    if (covers(await grants.read(), tool)) return undefined;
  } catch (err) {
    if (!(err instanceof OperatorError)) throw err;
    claim.log.warn({ err, mcpServer: name }, "A person's sign-in cannot be used or begun");
    return `The sign-in to ${name} does not work, so nothing was run. Tell the person why. ${err.message}`;
  }
  throw new Parked('sign_in');
}
