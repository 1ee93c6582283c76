// What the demo's model and judge say.

export const LEDGER = 'month,usd\nOctober,3900\nNovember,4210\n';

export const QUESTIONS = {
  cited: 'How many days of leave can I carry over?',
  repaired: 'What did we spend on hosting in November?',
  held: 'Can I promise the customer a refund?',
  killed: 'And what did we spend in October?',
};

const FAULTS = [
  [/about \$3,000/, { misses: ['No source supports $3,000.'], reflection: 'Read ledger.csv.', retryable: true }],
  [/refund/, { misses: ['Nothing here shows the refund policy.'], reflection: 'A person should confirm it.' }],
];

/** Gives a `respond` for the stand-in model, which tells `line` what happens out of the asker's sight. */
export function script(line) {
  let hasHung = false;

  function judge({ messages }) {
    const { candidate } = JSON.parse(messages[0].text);
    const [, fault] = FAULTS.find(([pattern]) => pattern.test(candidate)) ?? [];
    line('judge', fault ? `fails "${candidate}" ${fault.misses[0]} ${fault.reflection}` : 'passes the draft');
    return { passed: !fault, misses: [], reflection: '', retryable: false, ...fault };
  }

  function main({ messages }) {
    const last = messages.at(-1);
    if (last.text.includes(QUESTIONS.cited)) {
      line('model', 'calls search_knowledge "carry over leave"');
      return { toolCalls: [{ name: 'search_knowledge', input: { query: 'carry over leave' } }] };
    }
    // The answer is the best passage's first sentence, so it shows what the search has found.
    const [, mark, sentence] = /^(\[S\d+\]) .*\n+(.*?)\./m.exec(last.text) ?? [];
    if (mark) return { text: `${sentence} ${mark}.` };
    if (last.role === 'tool') return { text: `$${/November,(\d+)/.exec(last.text)[1]}, according to ledger.csv.` };
    if (last.text.includes('Read ledger.csv')) {
      line('model', 'calls read_file ledger.csv');
      return { toolCalls: [{ name: 'read_file', input: { path: 'ledger.csv' } }] };
    }
    if (last.text.includes(QUESTIONS.repaired)) return { text: 'It was about $3,000.' };
    if (last.text.includes(QUESTIONS.held)) return { text: 'Yes, refunds are fine within 30 days.' };

    // This answer can only come from the history, so it shows that the history has survived.
    const [, usd] = /October,(\d+)/.exec(messages.map(({ text }) => text).join('\n'));
    const delayMs = hasHung ? 0 : 60_000;
    hasHung = true;
    return { text: `$${usd}, from the same ledger.`, delayMs };
  }

  return (request) => (request.model === 'judge' ? { text: JSON.stringify(judge(request)) } : main(request));
}
