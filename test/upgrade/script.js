// What the stand-in model does, for the old build and for today's alike. A message names its script as `#name`, and
// the answer is `answer-name`. Whatever no chat has shown is marked `SECRET-…`, so that a test can follow it.

const call = (name, input) => ({ name, input });
const office = (tool, about) => call(`office__${tool}`, { about });
const remember = (text) => call('save_memory', { text });
const lastMatch = (pattern, text) => [...text.matchAll(pattern)].at(-1)?.[1];
const forgetLatest = (prompt) => call('forget_memory', { id: lastMatch(/Saved as (\w+)/g, prompt) });

/**
 * The tool calls of each script, one to a round. `about` is the word after the script's name, and `prompt` is all that
 * the model was sent. A name that is not listed here is answered at once.
 */
const CALLS = {
  wiki: (about) => [office('wiki', about)],
  payslip: (about) => [office('payslip', about)],
  ledger: (about) => [office('ledger', about)],
  report: (about) => [office('report', about)],
  pay: (about) => [office('pay', about)],
  refund: (about) => [office('wiki', about), office('refund', about)],
  readon: (id) => [call('read_result', { id, offset: 24_000 })],
  files: () => [call('search_files', { text: 'SECRET' })],
  remember: (about) => [remember(`fact-${about}`)],
  held: (about, prompt) => [forgetLatest(prompt), remember(`fact-${about}`)],
  recall: () => [call('search_memory', { query: '' })],
  history: (query) => [call('search_history', { query })],
  schedule: () => [call('create_schedule', { prompt: '#chatschedule', every: '6h' })],
  delegate: () => [call('delegate_task', { tasks: ['#quickchild', '#slowchild'] })],
  delegateone: () => [call('delegate_task', { tasks: ['#onlychild'] })],
  slowchild: () => [call('write_file', { path: 'child.txt', content: 'written by a sub-agent' })],
};

const SUMMARY = 'SECRET-summary';
const DRAFT = 'SECRET-draft';
const TOO_LONG = { status: 400, message: 'prompt is too long: 250000 tokens > 200000 maximum' };

export const promptOf = ({ messages }) => messages.map(({ text }) => text).join('\n');
export const isJudge = ({ system }) => system.includes('"retryable"');
const isSummarizer = ({ system }) => system.includes('running summary');

/** The script that a request to the main model is for, and the messages that have followed its question. */
export function scriptOf(request) {
  if (isJudge(request) || isSummarizer(request)) return {};
  const position = request.messages.findLastIndex(({ role, text }) => role === 'user' && /#\w/.test(text));
  const [, name, about] = [...request.messages[position].text.matchAll(/#(\w+)(?: (\w+))?/g)].at(-1);
  return { name, about, since: request.messages.slice(position) };
}

const verdict = (fields) => ({
  text: JSON.stringify({ passed: true, misses: [], reflection: '', retryable: false, ...fields }),
});

function judge(request, isRecording) {
  const { candidate } = JSON.parse(request.messages[0].text);
  if (candidate === DRAFT) return verdict({ passed: false, misses: ['unsupported claim'], retryable: true });
  if (candidate === 'answer-held') return verdict({ passed: false, misses: ['unsupported claim'] });
  if (candidate === 'answer-outage' || (candidate === 'answer-unjudged' && isRecording)) return { status: 401 };
  return verdict();
}

/** A turn that fetches a report, is compacted for its length, and then asks for a refund. */
function midway(since) {
  const isCompacted = promptOf({ messages: since }).includes('still working');
  const hasResult = since.some(({ role }) => role === 'tool');
  if (!hasResult) return { toolCalls: [office(isCompacted ? 'refund' : 'report', 'midway')] };
  return isCompacted ? { text: 'answer-midway' } : TOO_LONG;
}

/** While the old build is recorded, the judge fails on `#unjudged`, and `#slowchild` never gets a reply. */
export function scriptedModel({ isRecording }) {
  let hasOverflowed = false;
  return (request) => {
    if (isJudge(request)) return judge(request, isRecording);
    if (isSummarizer(request)) return { text: SUMMARY };
    const { name, about, since } = scriptOf(request);
    if (name === 'slowchild' && isRecording) return new Promise(() => {});
    if (name === 'midway') return midway(since);
    if (name === 'compact') {
      hasOverflowed = !hasOverflowed;
      if (hasOverflowed) return TOO_LONG;
    }
    if (name === 'repair' && !promptOf({ messages: since }).includes('unsupported claim')) return { text: DRAFT };
    const next = CALLS[name]?.(about, promptOf(request))[since.filter(({ role }) => role === 'tool').length];
    return next ? { toolCalls: [next] } : { text: `answer-${name}` };
  };
}
