// What the example's four models say. The agent's model does as its instructions tell it, so an edit has an effect.

/** One for each attempt. The second is the general fix, and the third fits only the tasks that have a ledger. */
const EDITS = [
  { old: 'Be brief.', new: 'Be brief and friendly.', summary: 'Ask for a friendlier tone' },
  {
    old: 'Give your best estimate.',
    new: 'List the files, and read the one that fits.',
    summary: 'Look for the file that has the answer',
  },
  { old: 'Answer from what you know.', new: 'Read ledger.csv first.', summary: 'Read the ledger first' },
];

const call = (name, input) => ({ toolCalls: [{ name, input }] });
const verdict = (passed) => ({
  text: JSON.stringify({ passed, misses: passed ? [] : ['No source shows it.'], reflection: '', retryable: false }),
});

function agent({ system, messages }) {
  const last = messages.at(-1);
  if (last.role === 'user') {
    if (system.includes('List the files')) return call('list_files', {});
    if (system.includes('Read ledger.csv')) return call('read_file', { path: 'ledger.csv' });
  }
  const [, usd] = /[a-z],(\d+)/.exec(last.text) ?? [];
  const [path] = (last.role === 'tool' && !last.isError && /\w+\.csv/.exec(last.text)) || [];
  if (usd) return { text: `We spent $${usd}.` };
  return path ? call('read_file', { path }) : { text: 'It was about $500.' };
}

function editor({ messages, tools }) {
  if (tools.length === 0) return verdict(true); // It is its own judge.
  const { summary, ...edit } = EDITS[Number(/"attempt":(\d+)/.exec(messages[0].text)[1]) - 1];
  return messages.at(-1).role === 'tool' ? { text: summary } : call('edit_file', { path: 'AGENT.md', ...edit });
}

function user({ messages }) {
  const { part, chat } = JSON.parse(messages[0].text);
  return { text: chat.length > 0 ? 'DONE' : `What did we spend on ${/on (\w+)/.exec(part)[1]}?` };
}

const MODELS = {
  main: agent,
  editor,
  user,
  // It passes a guess, which shows that a pass is not a reward.
  judge: () => verdict(true),
  'strict-judge': ({ messages }) => verdict(!JSON.parse(messages[0].text).candidate.includes('about')),
};

/** Gives a `respond` for the stand-in provider, which fails one call during the second attempt. */
export function script() {
  let hasFailed = false;
  return (request) => {
    if (hasFailed || request.model !== 'main' || !request.system.includes(EDITS[1].new)) {
      return MODELS[request.model](request);
    }
    hasFailed = true;
    return { status: 401, message: 'A scripted outage' };
  };
}
