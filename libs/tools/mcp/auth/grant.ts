import { z } from 'zod';
import { ToolFailure } from '../../tool.js';

/** An authorization server. `resource` is what the MCP server is called there. */
const issuer = z.object({
  url: z.string(),
  metadata: z.record(z.string(), z.unknown()).optional(),
  resource: z.string().optional(),
});
const client = z.object({ id: z.string(), secret: z.string().optional(), authMethod: z.string().optional() });
const tokens = z.object({ access: z.string(), refresh: z.string().optional(), refreshAt: z.number().optional() });

/** `scopes` are those that were asked for, whether or not they were given. */
const terms = z.object({ issuer, client, scopes: z.array(z.string()) });

/** A sign-in whose link has been made, and whose browser has not come back yet. */
export const pendingSchema = terms.extend({ redirectUri: z.string(), state: z.string(), verifier: z.string() });

/** What one sign-in gave. It is stored, so it may only gain optional fields. */
export const grantSchema = terms.extend({
  /** A refresh keeps it, and a new sign-in, which may be to another account, has a new one. */
  id: z.string(),
  /** Missing once they have run out or been revoked. */
  tokens: tokens.optional(),
  /** Scopes that the server has asked for since, and the tools that needed them. The next sign-in asks for them too. */
  wanted: z.object({ scopes: z.array(z.string()), tools: z.array(z.string()) }).optional(),
});

export type Issuer = z.infer<typeof issuer>;
export type Client = z.infer<typeof client>;
export type Tokens = z.infer<typeof tokens>;
export type PendingSignIn = z.infer<typeof pendingSchema>;
export type Grant = z.infer<typeof grantSchema>;

/** The owner of what `agate connect` signs in to. No principal has this key. */
export const INSTALLATION = 'installation';

/** Holds the grant of one owner for one server. */
export interface GrantStore {
  read(): Promise<Grant | undefined>;
  /**
   * Replaces the grant with what `change` makes of it, and returns that. Changes run one at a time, across processes,
   * so that a refresh token is spent only once. Without a grant, `change` is not called.
   */
  update(change: (grant: Grant) => Promise<Grant>): Promise<Grant | undefined>;
}

/**
 * Why a sign-in is needed: there has been none, its tokens have ended, or the server wants a scope that it did not ask
 * for.
 */
export type Need = 'first' | 'again' | 'scope';

/** A request was not run for want of a working sign-in. Without a `need`, signing in once more would not help. */
export class AccessFailure extends ToolFailure {
  constructor(
    message: string,
    readonly need?: Need,
  ) {
    super(message);
  }
}
