// The parser process. It answers one request at a time, and ends when its parent does.
import { Worker } from 'node:worker_threads';
import { messageOf } from '../../core/errors.js';
import { clip } from '../../core/text.js';
import { identify } from '../formats.js';
import { PARSER_MEMORY_MIB } from '../limits.js';
import { UnreadableDocument } from '../reading.js';
import type { Reply, Request } from './protocol.js';

const CAUSE_CHARACTERS = 200;

/** Ends this process if it takes too much memory or loses its parent. It has a thread, as a parser may never yield. */
const WATCHDOG = `setInterval(() => {
  if (process.memoryUsage.rss() > ${PARSER_MEMORY_MIB * 2 ** 20} || process.ppid !== ${process.ppid})
    process.kill(process.pid, 'SIGKILL');
}, 50)`;

async function replyTo({ data, source, extent }: Request): Promise<Reply> {
  let noun = 'file';
  try {
    const document = await identify(data, source);
    noun = document.noun;
    if (!extent) return { sections: await document.sections() };
    return { reading: { mediaType: document.mediaType, parts: await document.read(extent) } };
  } catch (error) {
    if (error instanceof UnreadableDocument) return { problem: error.message };
    const [cause = ''] = messageOf(error).split('\n');
    return { problem: `The ${noun} seems to be damaged (${clip(cause, CAUSE_CHARACTERS)}). Use another copy.` };
  }
}

// Where Agate runs from its source, the loader turns these on, and reading those of PDF.js takes seconds.
process.setSourceMapsEnabled(false);
new Worker(WATCHDOG, { eval: true, execArgv: [] }).unref();
process.on('message', async (request: Request) => process.send?.(await replyTo(request)));
