import fc from 'fast-check';
import { expect, test } from 'vitest';
import { newsOf } from '../../libs/health/news.js';
import { at, CONFIG, outage } from './outages.js';

const news = (...outages) => newsOf({ outages }, CONFIG);
const earlier = outage(60, { id: 'earlier', endedAt: at(61), told: 'back' });

test.for([
  ['a failure of under a minute', [outage(59)], []],
  ['a failure of a minute', [outage(60)], ['down']],
  ['a refused key', [outage(0, { cause: 'key' })], ['down']],
  ['an empty account', [outage(0, { cause: 'credit' })], ['down']],
  ['a key that was refused for a moment', [outage(0, { cause: 'key', endedAt: at(1) })], []],
  ['an outage that the desk knows of', [outage(600, { told: 'down' })], []],
  ['the end of that outage', [outage(0, { told: 'down', endedAt: at(1) })], ['back']],
  ['an outage that ended before the desk could be told', [outage(60, { endedAt: at(62) })], ['back']],
  ['the same fault again', [earlier, outage(299)], []],
  ['the same fault again, when it stays', [earlier, outage(300)], ['down']],
  ['another fault of the same model', [earlier, outage(0, { cause: 'key' })], ['down']],
  ['a disk', [outage(600, { component: 'disk', name: '/data', cause: 'nearly_full' })], []],
])('%s: the desk is told %j', ([, outages, told]) => {
  expect(news(...outages).map((each) => each.told)).toEqual(told);
});

test('the news gives the time, the effect and the remedy, and none of the detail', () => {
  expect(news(outage(0, { cause: 'key', detail: 'for the operator' }))[0].text).toBe(
    'The model anthropic/main is down: its key was refused. Since 2030-01-01 10:00 UTC.\n' +
      'Askers get a notice in place of an answer.\n' +
      'What to do: Set ANTHROPIC_API_KEY to a key that may use this model. Then run "agate reload", or restart Agate if it is not in .env.',
  );
});

test('however a key flaps, the desk hears down and back by turns, and of at most one outage in five minutes', () => {
  fc.assert(
    fc.property(fc.array(fc.tuple(fc.boolean(), fc.integer({ min: 1, max: 200 })), { maxLength: 60 }), (steps) => {
      const outages = [];
      const heard = [];
      let seconds = 0;
      for (const [fails, after] of steps) {
        seconds += after;
        const open = outages.find(({ endedAt }) => !endedAt);
        if (open) open[fails ? 'seenAt' : 'endedAt'] = at(seconds);
        else if (fails) outages.push(outage(seconds, { cause: 'key', since: at(seconds) }));
        for (const each of news(...outages)) {
          each.outage.told = each.told;
          heard.push(each.told);
        }
      }
      expect(heard).toEqual(heard.map((_, position) => (position % 2 ? 'back' : 'down')));
      expect(heard.length).toBeLessThanOrEqual(2 + 2 * Math.floor(seconds / 300));
    }),
    { seed: 1 },
  );
});
