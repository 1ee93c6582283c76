import { expect, test } from 'vitest';
import { openEntrants } from '../../libs/verify/eval/entrants.js';
import { folder } from '../config/folder.js';

const NOWHERE = 'http://127.0.0.1:9';

test.each([
  [{ judge: 'corp/own' }, 'llm', 'corp/own'],
  [{ judge: 'corp/own' }, 'jev', 'corp/own'],
  [{ judge: 'corp/own' }, 'jev-first', 'typesafe/jev-1.13.0 then corp/own'],
  [{ model: 'corp/own' }, 'llm', 'corp/own'],
])('for the default agent %j with %s, the judge that is measured is %s', async (agent, engine, name) => {
  const yaml = JSON.stringify({
    providers: { corp: { api: 'openai-chat', baseUrl: NOWHERE } },
    models: { main: 'corp/usual' },
    agents: { default: agent },
    verify: { engine },
  });
  const config = await folder().load({ 'agate.yaml': yaml }, { TYPESAFE_API_KEY: 'a-key', TYPESAFE_BASE_URL: NOWHERE });
  expect(await openEntrants([], config)).toMatchObject([{ name }]);
});
