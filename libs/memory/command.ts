import { head } from '../core/text.js';
import type { Memory, MemoryScope } from '../store/memories.js';
import { deleteMemory, findMemories } from '../store/memories.js';
import type { Store } from '../store/store.js';
import { audiencesOf } from '../turns/audience.js';
import type { Sender } from '../turns/feature.js';
import type { Services } from '../turns/services.js';
import { MEMORY_ID } from './id.js';
import { queryTerms } from './terms.js';

// A page fits the 2,000 characters of a private reply on Discord.
const PAGE_SIZE = 8;
const SHOWN_CHARACTERS = 150;
const NAME_CHARACTERS = 30;
const QUERY_CHARACTERS = 500;

const USAGE = '!memory lists, !memory search WORDS finds, and !memory delete ID deletes.';

function lineOf({ id, text, from, at }: Memory): string {
  const whole = text.replace(/\s+/g, ' ');
  const shown = whole.length > SHOWN_CHARACTERS ? `${head(whole, SHOWN_CHARACTERS)}…` : whole;
  return `${id}: ${shown} (${head(from, NAME_CHARACTERS)}, ${at.toISOString().slice(0, 10)})`;
}

async function list(store: Store, scope: MemoryScope, page: number): Promise<string> {
  const memories = await findMemories(store, { ...scope, limit: PAGE_SIZE + 1, offset: (page - 1) * PAGE_SIZE });
  if (memories.length === 0) return page === 1 ? 'I have no memories of this chat.' : 'There are no more memories.';
  const more = memories.length > PAGE_SIZE ? [`!memory ${page + 1} shows older ones.`] : [];
  return [...memories.slice(0, PAGE_SIZE).map(lineOf), ...more, USAGE].join('\n');
}

async function search(store: Store, scope: MemoryScope, query: string): Promise<string> {
  const terms = queryTerms(head(query, QUERY_CHARACTERS));
  const memories = await findMemories(store, { ...scope, terms, limit: PAGE_SIZE });
  return memories.map(lineOf).join('\n') || 'No memory of this chat matches.';
}

async function remove(store: Store, scope: MemoryScope, id: string): Promise<string> {
  const isDeleted = MEMORY_ID.test(id) && (await deleteMemory(store, scope, id));
  return isDeleted ? `Memory ${id} is deleted.` : 'This chat has no memory with that id. !memory lists the ids.';
}

/** `/memory`, with the words that follow it. It needs no policy: people may always see and delete what is kept. */
export async function memoryCommand({ store }: Services, { asker, agent }: Sender, words: string): Promise<string> {
  const scope = { audiences: audiencesOf(asker), agent };
  const [verb = '', ...others] = words.trim().toLowerCase().split(/\s+/);
  const rest = others.join(' ');
  if (verb === '' || verb === 'list') return list(store, scope, 1);
  if (/^[1-9]\d{0,2}$/.test(verb)) return list(store, scope, Number(verb));
  if (verb === 'search') return search(store, scope, rest);
  if (verb === 'delete' || verb === 'forget') return remove(store, scope, rest.replace(/:$/, ''));
  return USAGE;
}
