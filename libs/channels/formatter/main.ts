// The formatter process. It answers one job at a time, and ends when its parent does.
import { LRUCache } from 'lru-cache';
import type { Doc } from '../channel.js';
import { parseMarkdown } from '../markdown/parse.js';
import { type Job, runJob } from './jobs.js';

/** An answer's marks are wanted before it is judged, and its pages afterwards. It is parsed once for both. */
const trees = new LRUCache<string, Doc>({
  maxSize: 2_000_000,
  sizeCalculation: (_, text) => text.length + 1,
  memoMethod: (text) => parseMarkdown(text),
});

// A signal to the whole process group must leave the parent time to finish its turns.
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => {});

// Each item is JSON by itself, so that the parent can read them a few at a time.
process.on('message', (job: Job) =>
  process.send?.(runJob(job, trees.memo(job.text)).map((item) => JSON.stringify(item))),
);
