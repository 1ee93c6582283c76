import type { Context, Hono } from 'hono';
import { HTTPException } from 'hono/http-exception';
import { z } from 'zod';
import type { CompanyVisitor } from '../../../libs/review/company/viewer.js';
import type { Viewer } from '../../../libs/store/console/access.js';
import type { Waiting } from '../../../libs/store/console/open-reviews.js';
import type { Scope } from '../../../libs/store/console/scope.js';

/** What every page knows of the person who asked for it. */
export interface SignedIn {
  Variables: {
    viewer: Viewer;
    scope: Scope;
    waiting: Waiting;
    /** Set if they came through the company's provider. */
    company?: CompanyVisitor;
    /** Whether there is a provider, and so a page for ties. */
    hasProvider: boolean;
  };
}

export type Site = Hono<SignedIn>;
export type Visit = Context<SignedIn>;

/** What is outside a reviewer's desks is answered as if it did not exist. */
export const notFound = (what: string): HTTPException =>
  new HTTPException(404, { message: `There is no such ${what}, or it is not yours to see.` });

/** What was typed in a textarea. A browser sends every line break as CRLF. */
export const typedText: z.ZodString = z.string().overwrite((text) => text.replaceAll('\r\n', '\n'));

export function parsed<T>(schema: z.ZodType<T>, given: unknown): T {
  const result = schema.safeParse(given);
  if (result.success) return result.data;
  const problems = result.error.issues.map(({ path, message }) => [...path, message].join(': '));
  throw new HTTPException(400, { message: problems.join(' ') });
}
