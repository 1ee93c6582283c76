import type { Doc, Origin } from '../channels/channel.js';
import { doc, paragraph } from '../channels/markdown/build.js';
import type { Config } from '../config/config.js';
import type { Viewer } from '../store/console/access.js';
import type { SignInOffer } from '../store/records.js';
import type { Store } from '../store/store.js';
import { tally } from '../store/tally.js';
import { linkTo } from './card.js';
import { consoleUrl, issueLink, LINK_MINUTES } from './sign-in.js';
import { hasSeat } from './viewer.js';

const LINKS_PER_WINDOW = 10;

export const asksForConsole = (text: string): boolean => /^\s*[!/]console\s*$/i.test(text);

export const ONLY_REVIEWERS = 'The console is for listed reviewers. An operator gets a link with: agate console';

const ABOUT_LINK = `This link signs you in to the console. It works once, within ${LINK_MINUTES} minutes.`;

/**
 * The reply to the command `console`: the offer of a link, or words that say why there is none. It is nothing if the
 * sender is no reviewer. `isPrivate` says whether they alone will see the reply.
 */
export async function replyToConsole(
  { config, store }: { config: Config; store: Store },
  { author, address }: Origin,
  isPrivate: boolean,
): Promise<SignInOffer | string | undefined> {
  const viewer: Viewer = { ...author, via: address.platform };
  if (!hasSeat(config, viewer)) return undefined;
  if (!isPrivate) return 'Send me !console in a direct message, and I will reply there with a link.';

  const { count } = await tally(store, `console:${viewer.via}:${viewer.id}`, LINK_MINUTES * 60_000);
  if (count > LINKS_PER_WINDOW) {
    return `That is over ${LINKS_PER_WINDOW} links in ${LINK_MINUTES} minutes. Use one of them, or wait.`;
  }
  const url = await consoleUrl(config, store);
  return url ? { kind: 'sign_in', url, viewer } : 'The console is still starting. Ask again in a moment.';
}

/** Makes a new link, in a message. */
export const signInMessage = async (store: Store, { url, viewer }: SignInOffer): Promise<Doc> =>
  doc(paragraph(ABOUT_LINK), paragraph(linkTo(await issueLink(store, url, viewer))));

/** Makes a new link, in the plain text that answers a slash command. */
export const signInText = async (store: Store, { url, viewer }: SignInOffer): Promise<string> =>
  `${ABOUT_LINK}\n${await issueLink(store, url, viewer)}`;
