import { z } from 'zod';
import { foldEmail, head } from '../../core/text.js';
import type { Identity } from '../../store/schemas/viewer.js';

/** Who has signed in at the provider. */
export interface Arrival {
  identity: Identity;
  /** Why the identity has no email, for whoever expected to be an operator. */
  doubt?: string;
}

const MAX_NAME_CHARACTERS = 100;

/** Some providers send a boolean as text. */
const truth = z.union([z.boolean(), z.stringbool({ truthy: ['true', '1'], falsy: ['false', '0'] })]);

const claimsSchema = z.object({
  name: z
    .string()
    .overwrite((name) => name.replace(/\p{Cc}/gu, ' ').toWellFormed())
    .trim()
    .min(1)
    .optional()
    .catch(undefined),
  email: z
    .string()
    .max(320)
    .regex(/^[^\p{C}\s]+$/u)
    .optional()
    .catch(undefined),
  email_verified: truth.optional().catch(false),
  // Microsoft Entra's optional claim that the email's domain is verified. It sends no `email_verified`.
  xms_edov: truth.optional().catch(false),
});
type Claims = z.infer<typeof claimsSchema>;

const verdictOf = ({ email, email_verified, xms_edov }: Claims): boolean | undefined =>
  email === undefined ? undefined : (email_verified ?? xms_edov);

/** Whether these claims give an email, and say if it is verified. */
export const settlesEmail = (claims: unknown): boolean => verdictOf(claimsSchema.parse(claims)) !== undefined;

function doubtAbout(claims: Claims | undefined): string {
  if (!claims?.email) return "The provider gave no email address. Agate's client there needs the scope email.";
  if (verdictOf(claims) === false) return `The provider has not verified ${claims.email}.`;
  const fix =
    'It has to send the claim email_verified. In Microsoft Entra, add the optional claims email and xms_edov to the ID token.';
  return `The provider does not say whether ${claims.email} is verified. ${fix}`;
}

/** Reads the ID token's claims, and then those of userinfo. One source never vouches for the email of another. */
export function arrivalFrom(issuer: string, subject: string, sources: unknown[]): Arrival {
  const all = sources.map((each) => claimsSchema.parse(each));
  const claims = all.find((each) => verdictOf(each) !== undefined) ?? all.find((each) => each.email);
  const email = claims?.email && verdictOf(claims) ? foldEmail(claims.email) : undefined;
  const name = head(all.find((each) => each.name)?.name ?? email ?? subject, MAX_NAME_CHARACTERS);
  return { identity: { issuer, subject, name, email }, doubt: email ? undefined : doubtAbout(claims) };
}
