// The least a bot can do: poll, call the model once, reply. It stores nothing, checks nothing and retries nothing.
const { TELEGRAM_API, MODEL_URL, CONCURRENCY } = process.env;

async function post(url, body) {
  const response = await fetch(url, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify(body),
  });
  return response.json();
}

async function answer({ chat, text }) {
  const reply = await post(`${MODEL_URL}/v1/messages`, {
    model: 'floor',
    max_tokens: 1024,
    stream: true, // The stand-in insists, and then answers this model with plain JSON.
    messages: [{ role: 'user', content: text }],
  });
  await post(`${TELEGRAM_API}/sendMessage`, { chat_id: chat.id, text: reply.content[0].text });
}

const queue = [];
let running = 0;

function pump() {
  while (queue.length > 0 && running < Number(CONCURRENCY)) {
    running++;
    answer(queue.shift())
      .catch(console.error)
      .finally(() => {
        running--;
        pump();
      });
  }
}

for (let offset = 0; ; pump()) {
  const { result } = await post(`${TELEGRAM_API}/getUpdates`, { offset, timeout: 30 });
  for (const update of result) {
    offset = update.update_id + 1;
    if (update.message?.text) queue.push(update.message);
  }
}
