import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { Hono } from 'hono';

const TYPES = { 'console.css': 'text/css', 'console.js': 'text/javascript', 'icon.svg': 'image/svg+xml' };

/** The compiler copies no assets, so from dist/ they are found in the package's own apps/. */
function locate(name: string): URL {
  const fromSource = new URL(`assets/${name}`, import.meta.url);
  return existsSync(fromSource) ? fromSource : new URL(`../../../apps/console/assets/${name}`, import.meta.url);
}

export function assets(): Hono {
  const app = new Hono();
  for (const [name, type] of Object.entries(TYPES)) {
    app.get(`/${name}`, async (c) =>
      c.body(await readFile(locate(name), 'utf8'), 200, { 'Content-Type': `${type}; charset=utf-8` }),
    );
  }
  return app;
}
