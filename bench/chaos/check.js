// The verdict on a run, from what was seen outside Agate. It reads neither the database nor a log.
//
//   conversations  [{platform, place, asked: [message id], shown: [{type, text, draft, answers, marked, at}]}]
//                  `type` is answer, ending (a notice in place of an answer), waiting, meanwhile or other
//   turns          [[message id]]: what each request to the model had to answer, oldest first
//   passes         [{draft, at}]
//   cards          [{platform, review, about: message id, marked}]
//   decisions      [{label, draft, call, at}]: the buttons that the reviewer pressed
//   effects        [{tool, message, call, at}]
//   policy         {tool: allow | ask | deny}
import { group, index } from 'd3-array';

export const GUARANTEES = {
  outcome: 'every message has one outcome that its sender was told, in order',
  checked: 'no answer was shown without a pass or a release',
  effects: 'no effect ran twice, and none without authority',
  single: "no reply was doubled, except Telegram's marked repeats",
};

const breach = (guarantee, what) => ({ guarantee, what });
const mayRepeat = (platform, { marked }) => platform === 'telegram' && marked;

/** Takes out Telegram's marked repeats. Each was either a second copy or, for a notice, a new one in the same words. */
function withoutRepeats({ platform, shown }) {
  const lines = [];
  for (const line of shown.filter(({ type }) => type !== 'other')) {
    const last = lines.at(-1);
    if (last?.text === line.text && mayRepeat(platform, line)) last.repeats++;
    else lines.push({ ...line, repeats: 0 });
  }
  return lines;
}

/** An answer names its messages. A notice names none, and stands for one whole turn among those passed over. */
function* outcomeBreaches({ asked }, lines, turnOf) {
  const answered = new Set(lines.flatMap(({ answers = [] }) => answers));
  const told = new Set();
  let next = 0;
  let endings = [];

  function* passOver(end) {
    const skipped = asked.slice(next, end).filter((id) => !answered.has(id));
    const turns = new Set(skipped.map((id) => turnOf.get(id) ?? id)).size;
    const most = endings.reduce((sum, { repeats }) => sum + 1 + repeats, 0);
    if (turns > most) yield breach('outcome', `${skipped.join(' ')}: no outcome for ${turns - most} of ${turns} turns`);
    if (turns < endings.length) yield breach('single', `"${endings.at(-1).text}" ends no turn`);
    endings = [];
  }

  for (const [position, line] of lines.entries()) {
    if (line.type === 'ending') endings.push(line);
    if (line.type !== 'answer') continue;
    if (lines.findIndex(({ draft }) => draft === line.draft) < position) {
      yield breach('single', `${line.draft} was shown again`);
      continue;
    }
    for (const id of line.answers) {
      const place = asked.indexOf(id);
      if (place < 0) yield breach('outcome', `${id} was answered here, and asked elsewhere`);
      else if (told.has(id)) yield breach('outcome', `${id} was answered twice`);
      else if (place < next) yield breach('outcome', `${id} was answered after ${asked[next - 1]}`);
      else {
        yield* passOver(place);
        next = place + 1;
      }
      told.add(id);
    }
  }
  yield* passOver(asked.length);
}

/** A review gives its asker at most one notice of each type. */
function* noticeBreaches({ asked }, lines, cardsAbout) {
  const reviews = new Set(asked.flatMap((id) => cardsAbout.get(id) ?? []).map(({ review }) => review)).size;
  for (const type of ['waiting', 'meanwhile']) {
    const count = lines.filter((line) => line.type === type).length;
    if (count > reviews) yield breach('single', `${count} ${type} notices for ${reviews} reviews`);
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

/** Gives `{breaches: [{guarantee, what}], repeats}`, of which the last counts Telegram's marked second copies. */
export function check(evidence) {
  const { conversations, turns, passes, cards, decisions } = evidence;
  // A turn that is begun again may take in later messages, so the last request counts.
  const turnOf = new Map(turns.flatMap((ids) => ids.map((id) => [id, ids[0]])));
  const releases = decisions.filter(({ label }) => label === 'Approve');
  const vouchers = group([...passes, ...releases], ({ draft }) => draft);
  const cardsAbout = group(cards, ({ about }) => about);
  const breaches = [...effectBreaches(evidence)];
  let repeats = 0;

  for (const conversation of conversations) {
    const lines = withoutRepeats(conversation);
    for (const line of lines) repeats += line.repeats;
    const found = [
      ...outcomeBreaches(conversation, lines, turnOf),
      ...noticeBreaches(conversation, lines, cardsAbout),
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
