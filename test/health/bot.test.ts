import { expect } from 'vitest';
import { consoleOf, operatorLink, visitor } from '../console/visitor.js';
import { MODEL_KEY, numbered, test } from '../support/bot.js';

/** Signs in to a process's console. Gives a function that waits for Overview to show a text, and gives the page. */
async function overviewOf(bot, process = bot.bot) {
  const operator = visitor(await bot.until(() => consoleOf(process)));
  await operator.signIn(await operatorLink(bot));
  return (words) =>
    bot.until(async () => {
      const { text } = await operator.get('/');
      return text.includes(words) && text;
    }, `"${words}" on Overview`);
}

/** Moves the open outages a minute into the past, once there is one. */
const letAMinutePass = (bot) =>
  bot.until(async () => {
    const moved = await bot.sql(`
      UPDATE outage SET since = since - interval '1 minute', seen_at = seen_at - interval '1 minute'
      WHERE ended_at IS NULL RETURNING id`);
    return moved.length > 0;
  });

const deskTexts = (bot) => bot.desk().map(({ text }) => text);

test.concurrent('a provider that stops is shown and told of, and its recovery is found with no asker', async ({
  startBot,
}) => {
  const bot = await startBot('telegram', {
    main: () => ({ status: 503, message: 'raw-provider-text' }),
    config: { models: { main: 'anthropic/main', judge: 'anthropic/judge', retryFor: '1s' } },
  });
  const shows = await overviewOf(bot);
  await shows('Nothing is wrong now');
  await bot.sees(bot.open('hello'), 'Try again in a moment');
  const page = await shows('The model anthropic/main is down.');
  expect(deskTexts(bot)).toEqual([]);
  expect(await (await fetch(new URL('/metrics', consoleOf(bot.bot)))).text()).toContain('agate_models_down 1');

  await letAMinutePass(bot);
  await bot.deskShows('What to do: Check the provider');
  bot.main = numbered;
  await letAMinutePass(bot);
  await bot.deskShows('is back');
  expect(await shows('The model anthropic/main is back')).toContain('Nothing is wrong now');
  expect(deskTexts(bot)).toHaveLength(2);
  expect(page + deskTexts(bot)).not.toContain('raw-provider-text');
});

test.concurrent('a refused key is told of at once, and not again after a restart', async ({ startBot }) => {
  const bot = await startBot('telegram', { main: () => ({ status: 401, message: `bad key ${MODEL_KEY}` }) });
  const place = bot.open('hello');
  expect(await bot.sees(place, 'refused my key')).not.toMatch(/try again/i);
  await bot.deskShows('ANTHROPIC_API_KEY');
  await bot.restart();
  bot.say(place, 'again');
  await bot.until(async () => (await bot.sql('SELECT FROM outage WHERE seen_at > since')).length > 0);
  bot.main = numbered;
  bot.say(place, 'and now');
  await bot.deskShows('is back');
  expect(deskTexts(bot)).toHaveLength(2);
  expect(deskTexts(bot).join()).not.toContain(MODEL_KEY);
});

test.concurrent("the desk's own messenger is shown with its fix, and the desk hears only that it is back", async ({
  startBot,
}) => {
  const bot = await startBot();
  const shows = await overviewOf(bot);
  const mend = bot.server.revokeToken();
  expect(await shows('Telegram is down.')).toContain('@BotFather');
  await bot.sql("UPDATE outage SET since = since - interval '1 minute'");
  mend();
  await bot.deskShows('Telegram is back');
  await bot.settled();
  expect(deskTexts(bot)).toHaveLength(1);
});

test.concurrent('what has been taken out of the config is no longer shown', async ({ startBot }) => {
  const mcp = { tracker: { command: process.execPath, args: ['-e', ''], effect: 'read' } };
  const bot = await startBot('telegram', { main: () => ({ status: 404 }), config: { mcp } });
  await bot.sees(bot.open('hello'), 'waiting won');
  const shows = await overviewOf(bot);
  await shows('The MCP server tracker is down.');
  await shows('its provider refuses the requests');
  await bot.restart('stop', async () => {
    await bot.configure({ models: { main: 'anthropic/other', judge: 'anthropic/judge' } });
    await bot.sql(`
      INSERT INTO gateway (platform, epoch, format, lease_until) VALUES ('slack', 1, 2, now());
      INSERT INTO outage (id, component, name, cause, since, seen_at)
      VALUES ('1', 'messenger', 'slack', 'disconnected', now(), now())`);
  });
  expect(await (await overviewOf(bot))('Nothing is wrong now')).not.toMatch(/slack|tracker/i);
});

test.concurrent('each process of a fleet shows what the other has seen, and a worker misses its gateway', async ({
  startBot,
}) => {
  const bot = await startBot('telegram', { start: false, judge: () => ({ status: 401 }) });
  const gateway = bot.spawn(['gateway'], { ANTHROPIC_API_KEY: '' });
  const worker = bot.spawn(['worker'], { TELEGRAM_BOT_TOKEN: '' });
  const [atGateway, atWorker] = await Promise.all([overviewOf(bot, gateway), overviewOf(bot, worker)]);
  bot.open('hello');
  await atGateway('The judge anthropic/judge is down: its key was refused.');
  await bot.deskShows('The judge anthropic/judge is down');
  await gateway.stop();
  await atWorker('Telegram is down: no gateway serves it.');
  expect(deskTexts(bot).filter((text) => text.includes('is down'))).toHaveLength(1);
});

test.concurrent('an answer that the messenger refused is shown as wrong, and not counted as answered', async ({
  startBot,
}) => {
  const bot = await startBot();
  bot.server.inject({
    method: 'sendMessage',
    status: 403,
    description: 'bot was blocked by the user',
    times: Infinity,
  });
  bot.open('hello');
  const shows = await overviewOf(bot);
  await shows('Answers could not be delivered.');
  await shows('0 answered, <a href="/sessions?outcome=undelivered">1 undelivered</a>');
});
