import type { DestinationStream } from 'pino';
import { inert } from '../output.js';

interface LogLine {
  level: string;
  file?: string;
  line?: number;
  msg?: string;
  err?: { message: string };
}

/** Shows log lines as sentences, since at a terminal a person reads them. */
export const logAsText = (print: (text: string) => void): DestinationStream => ({
  write(json) {
    const { level, file, line, msg, err }: LogLine = JSON.parse(json);
    const place = file ? `${file}${line ? `:${line}` : ''}: ` : '';
    print(inert(`${level}: ${place}${msg ?? ''}${err ? ` (${err.message})` : ''}`));
  },
});
