import { richText } from './rich.js';
import { type Content, type Entity, type Giveaway, nameOf, type Poll, type Post, type Task } from './update.js';
import { describeButton, describeMedia, joined, labelled, lines, spelledOut, timeOf } from './words.js';

export const writtenIn = (content: Content): { text: string; entities: Entity[] } => ({
  text: content.text ?? content.caption ?? '',
  entities: content.entities ?? content.caption_entities ?? [],
});

/** All that a message shows but its files. What was typed comes first, since it may be a command. */
export function textOf(content: Content): string {
  const { text, entities } = writtenIn(content);
  const { rich_message, link_preview_options: preview, reply_markup } = content;
  const written = lines(spelledOut(text, entities), richText(rich_message?.blocks));
  const previewed = preview?.is_disabled ? undefined : preview?.url;
  // A link may be typed without its scheme, or be taken out once its preview shows.
  const isNews = previewed !== undefined && !written.includes(previewed.replace(/^https?:\/\/|\/$/g, ''));
  const keyboard = reply_markup?.inline_keyboard ?? [];
  return lines(
    written,
    describeMedia(content),
    describeSpecial(content),
    isNews && `[Link: ${previewed}]`,
    ...keyboard.map((row) => row.map((button) => describeButton(button.text, button)).join(' ')),
  );
}

export const describeStory = ({ chat }: NonNullable<Content['story']>): string =>
  `[${joined(' from ', 'A story', chat?.title)}, which bots cannot open]`;

/** Words for the kinds of message that are neither text nor media. */
function describeSpecial(content: Content): string {
  const { contact, poll, checklist, dice, story, game, invoice, paid_media } = content;
  const giveaway = content.giveaway ?? content.giveaway_winners;
  return lines(
    contact && lines(`[Contact: ${nameOf(contact)}, ${contact.phone_number}]`, contact.vcard),
    poll && describePoll(poll),
    checklist &&
      lines(
        `[Checklist: ${spelledOut(checklist.title, checklist.title_entities)}]`,
        ...checklist.tasks.map(describeTask),
      ),
    dice && `[Dice: ${dice.emoji} ${dice.value}]`,
    story && describeStory(story),
    game && lines(`[Game: ${game.title}]`, game.description, spelledOut(game.text, game.text_entities)),
    invoice &&
      lines(
        `[Invoice: ${invoice.title}, for ${invoice.total_amount} of the smallest unit of ${invoice.currency}]`,
        invoice.description,
      ),
    paid_media && `[Paid media, for ${paid_media.star_count} Stars]`,
    giveaway && describeGiveaway(giveaway),
  );
}

function describePoll(poll: Poll): string {
  const options = poll.options.map(({ text, text_entities, voter_count, media = {} }, position) => {
    const isCorrect = poll.correct_option_ids?.includes(position);
    const result = joined(', ', voter_count !== undefined && `votes: ${voter_count}`, isCorrect && 'correct');
    return joined(' ', '-', labelled(spelledOut(text, text_entities), result), describeMedia(media));
  });
  return lines(
    `[${poll.is_closed ? 'Closed poll' : 'Poll'}: ${spelledOut(poll.question, poll.question_entities)}]`,
    spelledOut(poll.description, poll.description_entities),
    describeMedia(poll.media ?? {}),
    ...options,
    spelledOut(poll.explanation, poll.explanation_entities),
    describeMedia(poll.explanation_media ?? {}),
  );
}

function describeTask({ text, text_entities, completion_date, completed_by_user, completed_by_chat }: Task): string {
  const doer = completed_by_chat?.title ?? (completed_by_user && nameOf(completed_by_user));
  const task = labelled(spelledOut(text, text_entities), doer && `done by ${doer}`);
  return `${completion_date || doer ? '[x]' : '[ ]'} ${task}`;
}

function describeGiveaway(giveaway: Giveaway): string {
  const { prize_star_count: stars, premium_subscription_month_count: months, chats = [], winners = [] } = giveaway;
  const prizes = joined(
    ', ',
    giveaway.prize_description,
    stars !== undefined && `${stars} Stars`,
    months !== undefined && `${months} months of Telegram Premium`,
  );
  return lines(
    `[Giveaway for ${giveaway.winner_count}, drawn at ${timeOf(giveaway.winners_selection_date)}]`,
    prizes && `Prizes: ${prizes}`,
    chats.length > 0 && `For members of: ${chats.map(({ title }) => title).join(', ')}`,
    winners.length > 0 && `Winners: ${winners.map(nameOf).join(', ')}`,
  );
}

/** What somebody wrote in a service message. Such a message is never a question, but one may reply to it. */
export function describeService(post: Post): string {
  const { pinned_message, checklist_tasks_added, poll_option_added, poll_option_deleted } = post;
  const title = post.new_chat_title ?? post.forum_topic_edited?.name;
  const gift = post.gift ?? post.unique_gift;
  return lines(
    pinned_message && lines('[Pinned]', textOf(pinned_message)),
    title && `[New title: ${title}]`,
    checklist_tasks_added && lines('[Added to a checklist]', ...checklist_tasks_added.tasks.map(describeTask)),
    poll_option_added && `[Added to a poll: ${poll_option_added.option_text}]`,
    poll_option_deleted && `[Removed from a poll: ${poll_option_deleted.option_text}]`,
    gift && lines('[A gift]', spelledOut(gift.text, gift.entities)),
  );
}
