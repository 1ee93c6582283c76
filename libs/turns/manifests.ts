import { toolManifest } from '../core/tool-manifest.js';

export const SEND_MESSAGE = toolManifest({ name: 'send_message', effect: 'communicate' });
