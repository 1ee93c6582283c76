import { z } from 'zod';
import { jsonColumn } from '../json-column.js';

export const parseMemory = jsonColumn('memory.body', z.object({ text: z.string(), from: z.string() }));

export const parseExchange = jsonColumn(
  'exchange.body',
  z.object({ from: z.string(), request: z.string(), answer: z.string() }),
);
