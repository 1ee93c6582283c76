// The model and the judge. Each reply follows from the request alone, so a turn that is taken up again is answered as
// a real model would answer it: by what its history shows.
import { startModel } from '../../test/fakes/model/server.js';
import { now } from './clock.js';
import { draftIn, draftText, LIST, nextId, requestsIn } from './kinds.js';

const THINKING_MS = 100;
/** More would not fit on one page of a card, which is all that the reviewer reads. */
const MOST_CALLS = 5;
const LEFT_UNANSWERED = /was not approved\. The person never saw it|That turn ended with no answer|is held for review/;
const TASK_GIVEN_UP = /\b(internal_error|provider_error)\b/;
const NOT_RUN = /did not take effect|so it is held back/;
const QUOTE = /<quote .*?<\/quote>/gs;

/** What a call is for. It stays the same when the call is made again. */
const jobOf = ({ message, part, tasks }) => String(tasks ?? [message, part]);

/** The text, the tool calls and their results since the last turn ended or was held. */
function turnIn(messages) {
  let turn = { text: '', calls: [], results: [] };
  for (const { role, text, toolCalls = [], toolCallId } of messages) {
    const pieces = role === 'user' ? text.split(LEFT_UNANSWERED) : [''];
    if (pieces.length > 1 || (role === 'assistant' && toolCalls.length === 0))
      turn = { text: '', calls: [], results: [] };
    if (role === 'tool') turn.results.push({ toolCallId, text });
    turn.text += pieces.at(-1).replace(QUOTE, '');
    turn.calls.push(...toolCalls);
    // The model tries again only if a person says that the call did not happen, or a correction has held it back.
    if (role === 'tool' && NOT_RUN.test(text)) {
      turn.calls = turn.calls.filter(({ id }) => id !== toolCallId);
    }
  }
  return turn;
}

export async function startScript() {
  const passes = [];
  const turns = [];
  const judgments = [];
  const errors = [];
  const outages = [];
  const failedTasks = new Map();
  /** For each model that is down, the function that gives its reply. */
  const down = {};
  let serial = 0;

  function answer({ text, calls }) {
    const requests = requestsIn(text);
    const isWithdrawn = ({ id, followedBy }) => followedBy && requests.some((later) => later.id === nextId(id));
    const made = new Set(calls.map(({ input }) => jobOf(input)));
    const toolCalls = requests
      .filter((request) => request.calls && !isWithdrawn(request))
      .flatMap(({ id, calls: callsFor }) => callsFor(id, () => `c${++serial}`))
      .filter(([, input]) => !made.has(jobOf(input)))
      .slice(0, MOST_CALLS)
      .map(([name, input]) => ({ name, input }));
    if (toolCalls.length > 0) return { toolCalls };

    const has = (wanted) => requests.some(({ flaw }) => flaw === wanted);
    const isRepaired = text.includes('This draft of yours was not sent');
    const flaw = has('grave') ? 'grave' : has('minor') && !isRepaired ? 'minor' : 'none';
    const draft = draftText({ id: `d${++serial}`, flaw, answers: requests.map(({ id }) => id) });
    return {
      text: requests.some(({ isHuge }) => isHuge) ? `${draft}\n\n${LIST}` : draft,
      delayMs: requests.find(({ thinksMs }) => thinksMs)?.thinksMs,
    };
  }

  /** A sub-agent that is given up tells nobody but the model. */
  function noteFailedTasks({ text: asked, results }) {
    for (const { toolCallId, text } of results) {
      const [reason] = TASK_GIVEN_UP.exec(text) ?? [];
      if (reason) failedTasks.set(toolCallId, { about: requestsIn(asked).map(({ id }) => id), reason, at: now() });
    }
  }

  function judge({ messages }) {
    const { candidate, askedBy } = JSON.parse(messages[0].text);
    const draft = draftIn(candidate);
    if (draft) judgments.push({ draft: draft.id, answers: draft.answers, askedBy: askedBy.id });
    const passed = draft?.flaw === 'none';
    if (passed) passes.push({ draft: draft.id, at: now() });
    const retryable = draft?.flaw === 'minor';
    return { text: JSON.stringify({ passed, misses: passed ? [] : ['a flaw'], reflection: '', retryable }) };
  }

  const model = await startModel({
    delayMs: THINKING_MS,
    respond(request) {
      model.requests.length = 0;
      if (request.model === 'judge') return down.judge?.() ?? errors.shift() ?? judge(request);
      const turn = turnIn(request.messages);
      const isSubAgent = !request.tools.some(({ name }) => name === 'delegate_task');
      if (!isSubAgent) turns.push(requestsIn(turn.text).map(({ id }) => id));
      noteFailedTasks(turn);
      return down.main?.() ?? errors.shift() ?? answer(turn);
    },
  });

  return {
    env: { ANTHROPIC_API_KEY: 'sk-drill-model-key', ANTHROPIC_BASE_URL: model.url },
    passes,
    turns,
    judgments,
    outages,
    failedTasks: () => [...failedTasks.values()],
    /** The next requests get this reply. */
    fail: (reply, times) => errors.push(...Array(times).fill(reply)),
    /** Every request to the model `main` or `judge` gets `reply()`, until the returned function is called. */
    takeDown(name, reply) {
      const from = now();
      down[name] = reply;
      return () => {
        down[name] = undefined;
        outages.push({ model: name, from, to: now() });
      };
    },
    close: model.close,
  };
}
