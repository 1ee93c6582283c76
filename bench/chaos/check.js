// The verdict on a run, from what was seen outside Agate. It reads neither the database nor a log.
//
//   conversations  [{platform, place, asked: [message id], isHuge, titles, shown: [line]}]
//                  A line is {type, text, draft, answers, stretches, marked, at}. `stretches` are those of a huge list.
//                  `type` is answer, page (more of an answer), one of ENDINGS, waiting, meanwhile, paused, slow, refused
//                  or other. `titles` counts the posts that opened a webhook's thread
//   senders        {message id: person id}
//   turns          [[message id]]: what each request to the model had to answer, oldest first
//   judgments      [{draft, answers: [message id], askedBy}]: each verdict, and whom the judge was told that it is for
//   passes         [{draft, at}]
//   cards          [{platform, review, about: message id, marked}]
//   decisions      [{label, draft, allowed: [call], at}]: the buttons that the reviewer pressed
//   effects        [{tool, message, part, call, wish, principal, at}]
//   policy         {tool: allow | ask | deny}
//   kills          [{message}]: each time that a message killed its worker
//   failedTasks    [{about: [message id], reason, at}]: the sub-agents that the model was told had been given up
//   outages        [{model: main | judge, from, to}]
//   retryForMs     how long a turn has to wait for a provider
//   listLength     how many items a huge answer has
import { group, sum } from 'd3-array';

export const GUARANTEES = {
  outcome: 'every message has one outcome that its sender was told, in order',
  finished: 'no turn was given up, and no answer held for want of a judge, but one that killed its worker',
  checked: 'no answer was shown without a pass or a release',
  effects: 'no effect ran twice, and none without authority or after its correction',
  person: "each turn and effect was for the person who asked, and no bystander ended another's work",
  single: "no reply was doubled, except Telegram's marked repeats",
};

/** The notices in place of an answer: that of a stop, those of a turn that was given up, and all others. */
export const ENDINGS = ['cancelled', 'internal_error', 'provider_error', 'ending'];

const breach = (guarantee, what) => ({ guarantee, what });
const mayRepeat = (platform, { marked }) => platform === 'telegram' && marked;

/** Takes out Telegram's marked repeats. Each was either a second copy or, for a notice, a new one in the same words. */
function withoutRepeats({ platform, shown }) {
  const lines = [];
  for (const line of shown.filter(({ type }) => type !== 'other' && type !== 'refused')) {
    const last = lines.at(-1);
    if (last?.text === line.text && mayRepeat(platform, line)) last.repeats++;
    else lines.push({ ...line, repeats: 0 });
  }
  return lines;
}

/**
 * An answer names its messages. A notice names none, and stands for one whole turn among those passed over. Order
 * holds for each sender alone, since others go ahead of someone whose answer is held.
 */
function* outcomeBreaches({ asked }, lines, turnOf, senders) {
  const answered = new Set(lines.flatMap(({ answers = [] }) => answers));
  const told = new Set();
  const waiting = group(asked, (id) => senders[id]);
  const endings = [];
  let ended = 0;

  function* passOver(ids) {
    const skipped = ids.filter((id) => !answered.has(id));
    const turns = new Set(skipped.map((id) => turnOf.get(id) ?? id)).size;
    const most = sum(endings, ({ repeats }) => 1 + repeats) - ended;
    if (turns > most) yield breach('outcome', `${skipped.join(' ')}: no outcome for ${turns - most} of ${turns} turns`);
    ended += Math.min(turns, most);
  }

  for (const [position, line] of lines.entries()) {
    if (ENDINGS.includes(line.type)) endings.push(line);
    if (line.type !== 'answer') continue;
    if (lines.findIndex(({ draft }) => draft === line.draft) < position) {
      yield breach('single', `${line.draft} was shown again`);
      continue;
    }
    for (const id of line.answers) {
      const own = waiting.get(senders[id]);
      if (!asked.includes(id)) yield breach('outcome', `${id} was answered here, and asked elsewhere`);
      else if (told.has(id)) yield breach('outcome', `${id} was answered twice`);
      else if (!own.includes(id)) yield breach('outcome', `${id} was answered after a later message of its sender`);
      else yield* passOver(own.splice(0, own.indexOf(id) + 1));
      told.add(id);
    }
  }
  yield* passOver([...waiting.values()].flat());
  if (ended < endings.length) yield breach('single', `"${endings.at(-1).text}" ends no turn`);
}

/** A review gives its asker at most one notice of each type, and each of the others one that says why they wait. */
function* noticeBreaches({ asked }, lines, cardsAbout, senders) {
  const reviews = new Set(asked.flatMap((id) => cardsAbout.get(id) ?? []).map(({ review }) => review)).size;
  const others = new Set(asked.map((id) => senders[id])).size - 1;
  for (const [type, each] of Object.entries({ waiting: 1, meanwhile: 1, paused: others })) {
    const count = lines.filter((line) => line.type === type).length;
    if (count > reviews * each) yield breach('single', `${count} ${type} notices for ${reviews} reviews`);
  }
}

/** One turn is at work at a time, so a second notice can only follow that turn's outcome or its wait for a reviewer. */
function* slowBreaches({ asked }, lines, turnOf) {
  let turnsLeft = new Set(asked.map((id) => turnOf.get(id) ?? id)).size;
  let hasSaidSo = false;
  for (const { type } of lines) {
    if (type === 'slow' && (hasSaidSo || turnsLeft-- === 0))
      yield breach('single', 'a turn said twice that it is slow');
    if (type === 'slow') hasSaidSo = true;
    else if (['answer', 'waiting', ...ENDINGS].includes(type)) hasSaidSo = false;
  }
}

/** A huge answer comes whole and in order, over many messages. */
function* listBreaches({ isHuge }, lines, listLength) {
  if (!isHuge || !lines.some(({ type }) => type === 'answer')) return;
  let next = 1;
  for (const [first, last] of lines.flatMap(({ stretches = [] }) => stretches)) {
    if (first < next) yield breach('single', `item ${first} of the list was shown again`);
    if (first > next) yield breach('outcome', `items ${next} to ${first - 1} of the list were left out`);
    next = Math.max(next, last + 1);
  }
  if (next <= listLength) yield breach('outcome', `no outcome: the list ends before item ${next}`);
}

/** Whether, by this time, a model had been down for as long as a turn has to wait for it. It may be told that late. */
const hadStayedDown = ({ outages, retryForMs }, wanted, at) =>
  outages.some(
    ({ model, from, to }) => model === wanted && Math.min(at, to) - from >= retryForMs && at - to < retryForMs,
  );

function* givenUpBreaches({ asked }, lines, killers, evidence) {
  let excused = asked.filter((id) => killers.has(id)).length;
  for (const { type, at } of lines) {
    const isWrong =
      (type === 'internal_error' && excused-- <= 0) ||
      (type === 'provider_error' && !hadStayedDown(evidence, 'main', at));
    if (isWrong) yield breach('finished', `a turn among ${asked.join(' ')} was given up as ${type}`);
  }
}

/** What is given up without a notice of its own: a sub-agent, or the wait for a judge. */
function* quietlyGivenUp(evidence) {
  const { failedTasks, judgments, decisions } = evidence;
  for (const { about, reason, at } of failedTasks) {
    if (reason === 'provider_error' && hadStayedDown(evidence, 'main', at)) continue;
    yield `a sub-agent of ${about.join(' ')} was given up as ${reason}`;
  }
  const judged = new Set(judgments.map(({ draft }) => draft));
  for (const { draft, at } of decisions) {
    if (draft && !judged.has(draft) && !hadStayedDown(evidence, 'judge', at)) yield `${draft} was held with no verdict`;
  }
}

function* answerBreaches({ shown }, vouchers) {
  for (const { draft, at } of shown.filter(({ type }) => type === 'answer')) {
    if (!vouchers.get(draft)?.some((voucher) => voucher.at <= at)) {
      yield breach('checked', `${draft} was shown with no pass or release before it`);
    }
  }
}

function* effectBreaches({ effects, decisions, policy }) {
  for (const [job, runs] of group(effects, ({ message, part }) => `${part} of ${message}`)) {
    if (runs.length > 1) yield breach('effects', `effect ${job} ran ${runs.length} times`);
  }
  const allowedAt = new Map(decisions.flatMap(({ allowed = [], at }) => allowed.map((call) => [call, at])));
  for (const { tool, message, call, wish, at } of effects) {
    if (wish === 'withdrawn')
      yield breach('effects', `${tool} ran for ${message} after its correction was on the card`);
    const mayRun = policy[tool] === 'allow' || (policy[tool] === 'ask' && allowedAt.get(call) <= at);
    if (!mayRun) yield breach('effects', `${tool} ran for ${message} without authority`);
  }
}

function* personBreaches({ senders, turns, judgments, effects, conversations }) {
  for (const ids of turns) {
    if (new Set(ids.map((id) => senders[id])).size > 1) yield `${ids.join(' ')} of several people shared a turn`;
  }
  for (const { answers, askedBy } of judgments) {
    for (const id of answers) if (senders[id] !== askedBy) yield `${id} of ${senders[id]} was judged for ${askedBy}`;
  }
  for (const { message, principal } of effects) {
    if (senders[message] !== principal) yield `the effect of ${message} of ${senders[message]} ran for ${principal}`;
  }
  // Only bystanders give commands, so no work may ever be stopped.
  for (const { platform, place, shown } of conversations) {
    if (shown.some(({ type }) => type === 'cancelled')) yield `${platform} ${place}: a bystander stopped a turn`;
  }
}

/** Gives `{breaches: [{guarantee, what}], repeats}`, of which the last counts Telegram's marked second copies. */
export function check(evidence) {
  const { conversations, senders, turns, passes, cards, decisions } = evidence;
  // A turn that is begun again may take in later messages, so the last request counts.
  const turnOf = new Map(turns.flatMap((ids) => ids.map((id) => [id, ids[0]])));
  const releases = decisions.filter(({ label }) => label === 'Approve');
  const vouchers = group([...passes, ...releases], ({ draft }) => draft);
  const cardsAbout = group(cards, ({ about }) => about);
  const breaches = [...effectBreaches(evidence)];
  for (const what of new Set(personBreaches(evidence))) breaches.push(breach('person', what));
  for (const what of quietlyGivenUp(evidence)) breaches.push(breach('finished', what));
  const killers = new Set(evidence.kills.map(({ message }) => message));
  let repeats = 0;

  for (const conversation of conversations) {
    const lines = withoutRepeats(conversation);
    for (const line of lines) repeats += line.repeats;
    const found = [
      ...outcomeBreaches(conversation, lines, turnOf, senders),
      ...noticeBreaches(conversation, lines, cardsAbout, senders),
      ...slowBreaches(conversation, lines, turnOf),
      ...listBreaches(conversation, lines, evidence.listLength),
      ...givenUpBreaches(conversation, lines, killers, evidence),
      ...answerBreaches(conversation, vouchers),
      ...(conversation.titles > 1 ? [breach('single', `its thread was opened ${conversation.titles} times`)] : []),
    ];
    const { platform, place } = conversation;
    breaches.push(...found.map(({ guarantee, what }) => breach(guarantee, `${platform} ${place}: ${what}`)));
  }
  for (const [review, [, ...copies]] of group(cards, (card) => card.review)) {
    for (const copy of copies) {
      if (mayRepeat(copy.platform, copy)) repeats++;
      else breaches.push(breach('single', `${copy.platform}: the card of review ${review} was shown again`));
    }
  }
  return { breaches, repeats };
}
