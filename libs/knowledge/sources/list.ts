import type { Config, KnowledgeSource } from '../../config/config.js';
import { listFolder } from './folder.js';
import { type Listing, UnreadableSource } from './listing.js';

/** Throws an `UnreadableSource` if nothing of the source can be listed. */
export async function listSource(source: KnowledgeSource, config: Config, signal: AbortSignal): Promise<Listing> {
  if (source.kind === 'folder') return listFolder(source.path, config, signal);
  throw new UnreadableSource('Sitemaps cannot be read yet. Use a folder.');
}
