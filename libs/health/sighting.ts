import type { Failure, Subject } from '../core/outage.js';

/** What a process has seen of a subject: that it fails, or that it works. */
export type Sighting = Failure | (Subject & { cause?: undefined });

export type Report = (sighting: Sighting) => void;
