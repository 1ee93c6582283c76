import { readFile } from 'node:fs/promises';
import { Hono } from 'hono';
import { packageFile } from '../../libs/core/package.js';

const TYPES = { 'console.css': 'text/css', 'console.js': 'text/javascript', 'icon.svg': 'image/svg+xml' };

export function assets(): Hono {
  const app = new Hono();
  for (const [name, type] of Object.entries(TYPES)) {
    const file = packageFile(`apps/console/assets/${name}`);
    app.get(`/${name}`, async (c) =>
      c.body(await readFile(file, 'utf8'), 200, { 'Content-Type': `${type}; charset=utf-8` }),
    );
  }
  return app;
}
