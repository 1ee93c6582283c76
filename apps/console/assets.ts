import { readFile } from 'node:fs/promises';
import { Hono } from 'hono';
import { getMimeType } from 'hono/utils/mime';
import { packageFile } from '../../libs/core/package.js';

const NAMES = [
  'console.css',
  'reviews.css',
  'console.js',
  'dom.js',
  'draft-store.js',
  'drafts.js',
  'guard.js',
  'keys.js',
  'live.js',
  'icon.svg',
];

export function assets(): Hono {
  const app = new Hono();
  for (const name of NAMES) {
    const file = packageFile(`apps/console/assets/${name}`);
    app.get(`/${name}`, async (c) =>
      c.body(await readFile(file, 'utf8'), 200, { 'Content-Type': getMimeType(name) ?? 'text/plain' }),
    );
  }
  return app;
}
