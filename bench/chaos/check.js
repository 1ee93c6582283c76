// The verdict on a run, from what was seen outside Agate. It reads neither the database nor a log.
//
//   conversations  [{platform, place, asked: [message id], shown: [{type, text, draft, answers, marked, at}]}]
//                  `type` is answer, ending (a notice in place of an answer), cancelled (that of a stop), waiting,
//                  meanwhile, paused, refused or other
//   senders        {message id: person id}
//   turns          [[message id]]: what each request to the model had to answer, oldest first
//   judgments      [{answers: [message id], askedBy}]: whom the judge was told that each draft is for
//   passes         [{draft, at}]
//   cards          [{platform, review, about: message id, marked}]
//   decisions      [{label, draft, call, at}]: the buttons that the reviewer pressed
//   effects        [{tool, message, call, principal, at}]
//   policy         {tool: allow | ask | deny}
import { group, index, sum } from 'd3-array';

export const GUARANTEES = {
  outcome: 'every message has one outcome that its sender was told, in order',
  checked: 'no answer was shown without a pass or a release',
  effects: 'no effect ran twice, and none without authority',
  person: "each turn and effect was for the person who asked, and no bystander ended another's work",
  single: "no reply was doubled, except Telegram's marked repeats",
};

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
    if (line.type === 'ending' || line.type === 'cancelled') endings.push(line);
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

function* answerBreaches({ shown }, vouchers) {
  for (const { draft, at } of shown.filter(({ type }) => type === 'answer')) {
    if (!vouchers.get(draft)?.some((voucher) => voucher.at <= at)) {
      yield breach('checked', `${draft} was shown with no pass or release before it`);
    }
  }
}

function* effectBreaches({ effects, decisions, policy }) {
  for (const [message, runs] of group(effects, (effect) => effect.message)) {
    if (runs.length > 1) yield breach('effects', `the effect of ${message} ran ${runs.length} times`);
  }
  const allowed = index(
    decisions.filter(({ label }) => label === 'Allow'),
    ({ call }) => call,
  );
  for (const { tool, message, call, at } of effects) {
    const mayRun = policy[tool] === 'allow' || (policy[tool] === 'ask' && allowed.get(call)?.at <= at);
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
  let repeats = 0;

  for (const conversation of conversations) {
    const lines = withoutRepeats(conversation);
    for (const line of lines) repeats += line.repeats;
    const found = [
      ...outcomeBreaches(conversation, lines, turnOf, senders),
      ...noticeBreaches(conversation, lines, cardsAbout, senders),
      ...answerBreaches(conversation, vouchers),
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
