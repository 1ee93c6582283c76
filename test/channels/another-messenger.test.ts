// A messenger that the source has never heard of works once its definition is in the list.

import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { checkMessengers } from '../../apps/cli/doctor/messengers.js';
import { setUpMessenger } from '../../apps/cli/init/messenger.js';
import { openChannels } from '../../apps/gateway/channels.js';
import { unformatted } from '../../libs/channels/markdown/blocks.js';
import { plainText } from '../../libs/channels/markdown/plain.js';
import { MESSENGERS } from '../../libs/channels/messengers.js';
import { partsFor } from '../../libs/channels/parts.js';
import { variablesOf } from '../../libs/config/variables.js';
import { ok } from '../../libs/core/finding.js';
import { silentLog } from '../../libs/core/log.js';
import { folder } from '../config/folder.js';

const pigeon = {
  platform: 'pigeon',
  label: 'Pigeon Post',
  tokens: { ring: { variable: 'PIGEON_RING', question: 'The code on its ring' } },
  apiRoot: { variable: 'PIGEON_LOFT', default: 'http://127.0.0.1/loft' },
  ids: {
    chat: { pattern: /^loft\d+$/, howToFind: 'It is painted on the loft.' },
    thread: { pattern: /^\d+$/, howToFind: 'Count the perches.' },
    user: { pattern: /^keeper\d+$/, howToFind: 'Ask the keeper.' },
  },
  commandHint: 'There is no other way to give them.',
  answersInThreads: false,
  threadsMayBePrivate: false,
  readsHistoryBack: false,
  fill: (page) => unformatted(page).length / 12,
  guide: { introduce: async ({ say }) => say('Get a pigeon.'), invite: async () => (code) => code },
  probe: async ({ ring }) => ({
    tokens: { PIGEON_RING: async () => [ok('Ring', `${ring.length} characters`)] },
    chat: async ({ chat }, use) => ok(chat, use),
  }),
  open: async (settings) => ({ platform: 'pigeon', settings }),
};

beforeAll(() => void MESSENGERS.push(pigeon));
afterAll(() => void MESSENGERS.pop());

const RING = { PIGEON_RING: 'ring-1234' };
const SETTINGS = { ring: 'ring-1234', apiUrl: 'http://127.0.0.1/loft' };
const bound = (chat, user) => ({ 'agate.yaml': `bindings: [{ chat: "${chat}", users: [${user}] }]` });
const load = (env) => folder().load(bound('pigeon:loft1', 'keeper1'), env);

test('the config takes its variables and ids, and keeps its token secret', async () => {
  expect(await load(RING)).toMatchObject({
    messengers: { pigeon: SETTINGS },
    bindings: [{ platform: 'pigeon', chat: 'loft1', users: ['keeper1'] }],
    secrets: ['ring-1234'],
  });
});

test.for([
  [bound('pigeon:barn', 'keeper1'), 'It is painted on the loft.'],
  [bound('pigeon:loft1', 'Ann'), 'Ask the keeper.'],
  [bound('pigon:loft1', 'keeper1'), 'Did you mean "pigeon"?'],
  [{ '.env': 'pigeon_ring=1' }, 'Did you mean PIGEON_RING?'],
  [{ '.env': 'PIGEON_LOFT=roof' }, 'Write a URL'],
])('the config explains the mistake in %j', async ([files, advice]) => {
  expect(await folder().problems(files)).toEqual([expect.stringContaining(advice)]);
});

test('a reply is split at its limit', () => {
  const parts = partsFor({ platform: 'pigeon', chat: 'loft1' }, 'Come home before dark', 'seed');
  expect(parts.map(({ content }) => plainText(content.doc).trim())).toEqual(['Come home', 'before dark']);
});

test('the gateway opens it only when it has a token', async () => {
  const opened = async (env) => openChannels((await load(env)).messengers, silentLog);
  expect(await opened(RING)).toEqual([{ platform: 'pigeon', settings: SETTINGS }]);
  expect(await opened({})).toEqual([]);
});

test('doctor probes it, or names the variable to set', async () => {
  expect(await checkMessengers(await load(RING))).toEqual([ok('Ring', '9 characters'), ok('loft1', 'bound')]);
  expect(await checkMessengers(await load({}))).toMatchObject([{ message: expect.stringContaining('PIGEON_RING') }]);
});

test('the wizard offers it, follows its guide and checks its token', async () => {
  const dialogue = {
    canAsk: true,
    choose: async (_question, choices) => choices.find(({ label }) => label === 'Pigeon Post').value,
    secret: async () => 'ring-1234',
    say: vi.fn(),
    report: vi.fn(),
  };
  const chosen = await setUpMessenger({ flags: {}, dialogue, variables: variablesOf({}, '.env', '') });
  expect(chosen).toEqual({ definition: pigeon, settings: SETTINGS, values: RING });
  expect(dialogue.say.mock.calls).toEqual([['Get a pigeon.']]);
  expect(dialogue.report.mock.calls).toEqual([[ok('Ring', '9 characters')]]);
});
