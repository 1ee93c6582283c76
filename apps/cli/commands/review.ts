import { userInfo } from 'node:os';
import type { Command } from 'commander';
import { bindingOf } from '../../../libs/config/bindings.js';
import { addressKey, type Person } from '../../../libs/core/address.js';
import { OperatorError } from '../../../libs/core/errors.js';
import { clip } from '../../../libs/core/text.js';
import { choicesFor, describeDecision, wasUnjudged } from '../../../libs/review/actions.js';
import { decide } from '../../../libs/review/decide.js';
import { dossierOf, dossierText, meanwhileSection, toolsOf } from '../../../libs/review/dossier.js';
import { caseOf } from '../../../libs/review/export.js';
import { keepOffer } from '../../../libs/review/keep-offer.js';
import type { PersonAction, ReviewSubject } from '../../../libs/store/records.js';
import { findReview, listReviews, type Review } from '../../../libs/store/reviews.js';
import type { Store } from '../../../libs/store/store.js';
import { withVotes } from '../../../libs/store/votes.js';
import { inert, show, table, when } from '../output.js';
import { showList, withStore } from '../with-store.js';

type Verb = 'approve' | 'reject' | 'revise' | 'edit' | 'rejudge' | 'answer' | 'pick';

/** `approve` and `reject` are the yes and the no of every kind of item. */
const MEANING: Partial<Record<ReviewSubject['kind'], Partial<Record<Verb, PersonAction>>>> = {
  tool: { approve: 'allow', reject: 'deny' },
  effect: { approve: 'happened', reject: 'did_not_happen' },
};

async function reviewOf(store: Store, id: string): Promise<Review> {
  const review = await findReview(store, id.trim().toLowerCase());
  if (!review)
    throw new OperatorError(`There is no review ${JSON.stringify(id)}. \`agate review list\` shows the open ones.`);
  return review;
}

function listed(reviews: Review[]): string {
  if (reviews.length === 0) return 'Nothing is waiting for a reviewer.';
  const rows = reviews.map(({ id, createdAt, decision, item: { asker, request, subject } }) => [
    id,
    subject.kind,
    when(createdAt),
    decision?.action ?? 'open',
    `${clip(asker.person.name, 20)} in ${addressKey(asker.address)}`,
    clip('tool' in subject ? toolsOf(subject) : request, 50),
  ]);
  return table([['ID', 'KIND', 'SINCE (UTC)', 'STATE', 'ASKER', 'ABOUT'], ...rows]);
}

function shown({ id, sessionId, item, decision }: Review): string {
  const choices = choicesFor(item.subject).map(({ action, label, asksFor }) => {
    const verb = Object.entries(MEANING[item.subject.kind] ?? {}).find(([, meant]) => meant === action)?.[0] ?? action;
    return [`  ${label}:`, `agate review ${verb} ${id}${asksFor ? ' TEXT' : ''}`];
  });
  const state = decision ? describeDecision(decision, item.subject.kind) : `Open.\n${table(choices)}`;
  const dossier = dossierOf(item);
  if (item.meanwhile) dossier.sections.push(meanwhileSection(item.meanwhile));
  return `${dossierText(dossier)}\n\nSession ${sessionId}\n${state}`;
}

function signature(): Person {
  const { username } = userInfo();
  return { id: `cli:${username}`, name: username };
}

const rule = (verb: Verb, id: string, input?: string): Promise<void> =>
  withStore(async (store, { config }) => {
    const review = await reviewOf(store, id);
    const action = MEANING[review.item.subject.kind]?.[verb] ?? verb;
    if (verb === 'reject' && input !== undefined && action !== 'deny')
      throw new OperatorError('Only a denied call takes a reason, so nothing was decided.');
    const { counted, say } = await decide({ config, store }, review, { action, by: signature(), input });
    if (!counted) throw new OperatorError(say);
    console.log(say);
  });

const keep = (id: string, { question, yes }: { question?: string; yes?: boolean }): Promise<void> =>
  withStore(async (store, boot) => {
    const review = await reviewOf(store, id);
    const asked = question ?? review.item.request;
    const offer = keepOffer(review.item, review.decision);
    if (offer && !yes) throw new OperatorError(inert(`${offer}\nThe question: ${asked}\nAdd --yes to keep it.`));
    const { keepReview } = await import('../../../libs/knowledge/keep.js');
    const { counted, say } = await keepReview({ ...boot, store }, review, asked, signature());
    if (!counted) throw new OperatorError(say);
    console.log(say);
  });

const rejudgeAll = (): Promise<void> =>
  withStore(async (store, { config }) => {
    let count = 0;
    for (const review of await listReviews(store, { decided: false })) {
      if (
        wasUnjudged(review.item.subject) &&
        (await decide({ config, store }, review, { action: 'rejudge', by: signature() })).counted
      )
        count++;
    }
    console.log(`Sent to the judge again: ${count}.`);
  });

const exportCases = (): Promise<void> =>
  withStore(async (store, { config }) => {
    for (const review of await withVotes(store, await listReviews(store, {}))) {
      const agent = config.agents[bindingOf(config, review.item.asker)?.agent ?? 'default'];
      const line = caseOf(review, agent?.instructions || undefined);
      if (line) console.log(JSON.stringify(line));
    }
  });

export function define(command: Command): Command {
  command.description('decide held answers, questions, tool requests and uncertain effects');
  command
    .command('list')
    .description('list what is open, oldest first')
    .option('--all', 'include what is decided')
    .option('--json', 'print JSON')
    .action((options) =>
      showList(options, (store) => listReviews(store, { decided: options.all ? undefined : false }), listed),
    );
  command
    .command('show <id>')
    .description('show one item whole')
    .option('--json', 'print JSON')
    .action((id, options) => withStore(async (store) => show(options, await reviewOf(store, id), shown)));
  command
    .command('approve <id>')
    .description("release an answer, allow a card's calls, or say that an effect happened")
    .action((id) => rule('approve', id));
  command
    .command('reject <id> [reason]')
    .description("reject an answer, close a question, deny a card's calls, or say that an effect did not happen")
    .action((id, reason) => rule('reject', id, reason));
  command
    .command('pick <id> <numbers...>')
    .description('allow some of the calls and deny the others, as in "1,3" or "1,3: a reason"')
    .action((id, numbers) => rule('pick', id, numbers.join(' ')));
  command
    .command('revise <id> <instruction>')
    .description('have the agent write a held answer again')
    .action((id, instruction) => rule('revise', id, instruction));
  command
    .command('edit <id> <text>')
    .description('send your own text in place of a held answer')
    .action((id, text) => rule('edit', id, text));
  command
    .command('answer <id> <text>')
    .description('answer a question that was handed over, in your own name')
    .action((id, text) => rule('answer', id, text));
  command
    .command('keep <id>')
    .description('keep an answer that a reviewer wrote or released, as a verified answer')
    .option('--question <text>', "the question as others will see it (default: the asker's own words)")
    .option('-y, --yes', 'do it, rather than say who could see it')
    .action(keep);
  command
    .command('rejudge <id>')
    .description('have an answer judged again that could not be judged; `all` does so for each of them')
    .action((id) => (id === 'all' ? rejudgeAll() : rule('rejudge', id)));
  command
    .command('export')
    .description('print decided and voted-down answers as cases for `agate judge eval`')
    .action(exportCases);
  return command;
}
