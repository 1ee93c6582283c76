import type { Config, KnowledgeSource } from '../../config/config.js';
import { listFolder } from './folder.js';
import type { Listing } from './listing.js';

/** Throws an `UnreadableSource` if nothing of the source can be listed. */
export const listSource = async (source: KnowledgeSource, config: Config, signal: AbortSignal): Promise<Listing> =>
  source.kind === 'folder'
    ? listFolder(source.path, config, signal)
    : (await import('./site.js')).listSite(source.sitemap, config, signal);
