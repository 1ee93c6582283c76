import { connections } from '../../libs/connections/feature.js';
import { delegation } from '../../libs/delegation/feature.js';
import { knowledge } from '../../libs/knowledge/feature.js';
import { memory } from '../../libs/memory/feature.js';
import { schedules } from '../../libs/schedules/feature.js';
import type { Feature } from '../../libs/turns/feature.js';

export const FEATURES: readonly Feature[] = [connections, delegation, knowledge, memory, schedules];
