import { MESSENGERS } from '../../libs/channels/messengers.js';
import type { Catalog } from '../../libs/config/catalog.js';
import { TOOL_MANIFESTS } from '../worker/manifests.js';

/** What every command checks the configuration against. */
export const catalog: Catalog = { messengers: MESSENGERS, tools: TOOL_MANIFESTS };
