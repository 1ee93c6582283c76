import { chatOf } from '../../../libs/config/bindings.js';
import type { Binding, Config } from '../../../libs/config/config.js';
import { groupIn, isListed } from '../../../libs/config/groups.js';
import { type Finding, warning } from '../../../libs/core/finding.js';

/** What keeps a binding that wants a second person from having one. */
function problemOf(
  { platform, users, except = [], review: own }: Binding,
  { review }: Pick<Config, 'review'>,
): string | undefined {
  if (own?.selfApprove ?? review.selfApprove) return undefined;
  const desk = own ?? review.desk;
  if (!desk) return 'It has no reviewers, so only the operator can approve. Set review.chat and review.reviewers.';
  if (desk.chat.platform !== platform)
    return `Its desk is on ${desk.chat.platform}, where Agate cannot recognise someone who asked on ${platform}. Give it a desk on ${platform}.`;
  const [only = '', ...others] = new Set(desk.reviewers);
  // No membership is looked up: a group may hold a second reviewer, and one of `users` may hold this one.
  const mayAsk = !except.includes(only) && (users === '*' || isListed(undefined, users, platform, only) !== false);
  if (others.length > 0 || groupIn(only) !== undefined || !mayAsk) return undefined;
  return `${only} is its only reviewer, so no other could approve what they ask for. List a second reviewer.`;
}

export const checkReviewers = (config: Pick<Config, 'bindings' | 'review'>): Finding[] =>
  config.bindings.flatMap((binding) => {
    const problem = problemOf(binding, config);
    return problem ? warning(`selfApprove: false for ${chatOf(binding)}`, problem) : [];
  });
