import type { Doc, Incoming } from '../channels/channel.js';
import { doc, paragraph, plainDoc } from '../channels/markdown/build.js';
import type { Config } from '../config/config.js';
import type { Viewer } from '../store/console/access.js';
import type { Store } from '../store/store.js';
import { tally } from '../store/tally.js';
import { LINK_MINUTES, signInLink } from './sign-in.js';
import { hasSeat } from './viewer.js';

const LINKS_PER_WINDOW = 10;

export const asksForConsole = (text: string): boolean => /^\s*[!/]console\s*$/i.test(text);

export const ONLY_REVIEWERS = 'The console is for listed reviewers. An operator gets a link with: agate console';

/** The reply to `!console`, or nothing if its sender is no reviewer. A link goes only into a DM. */
export async function replyToConsole(
  { config, store }: { config: Config; store: Store },
  { author, address, place }: Incoming,
): Promise<Doc | undefined> {
  const viewer: Viewer = { ...author, via: address.platform };
  if (!hasSeat(config, viewer)) return undefined;
  if (place !== 'dm') return plainDoc('Send me !console in a direct message, and I will reply there with a link.');

  const { count } = await tally(store, `console:${viewer.via}:${viewer.id}`, LINK_MINUTES * 60_000);
  if (count > LINKS_PER_WINDOW) {
    return plainDoc(`That is over ${LINKS_PER_WINDOW} links in ${LINK_MINUTES} minutes. Use one of them, or wait.`);
  }
  const url = await signInLink(config, store, viewer);
  if (!url) return plainDoc('The console is still starting. Ask again in a moment.');
  return doc(
    paragraph(`This link signs you in to the console. It works once, within ${LINK_MINUTES} minutes.`),
    paragraph({ type: 'link', url, children: [{ type: 'text', value: url }] }),
  );
}
