import type { Platform } from '../core/address.js';
import type { Doc } from './channel.js';

export const paginate = (_platform: Platform, doc: Doc): Doc[] => (doc.children.length > 0 ? [doc] : []);
