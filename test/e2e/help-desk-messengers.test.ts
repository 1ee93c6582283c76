import { expect } from 'vitest';
import { PLATFORMS, promptOf, test, toolResults } from '../support/bot.js';
import { startHelpDesk, WIKI } from '../support/help-desk.js';

const A_BOT = { id: 555, is_bot: true, first_name: 'Another bot' };
const LINK = {
  slack: `"url":"${WIKI}/leave.md","text":"[1]"`,
  discord: `[[1](<${WIKI}/leave.md>)]`,
  telegram: `"url":"${WIKI}/leave.md"`,
};

test.for(PLATFORMS)(
  '%s: from small talk to a cited, a voted-down and a verified answer',
  async (platform, { startBot }) => {
    const binding = { respond: 'auto', feedback: true };
    const s = await startHelpDesk(startBot, platform, { binding, handbook: true });

    s.post('asker', 'say: from a bot', platform === 'telegram' ? { fields: { from: A_BOT } } : { bot: true });
    s.post('stranger', 'say: from a stranger');
    s.post('asker', 'hush: lunch?');
    expect(await s.outcomes(1)).toEqual(['silent']);
    expect([s.traces(), s.asked('main').length, s.asked('judge').length]).toEqual([[], 1, 0]);

    const { place } = s.post('asker', 'find: parental leave');
    const answer = await s.message(place, 'didfind');
    expect(answer.text).toContain('leave.md: Leave › Parental leave');
    expect(JSON.stringify(answer)).toContain(LINK[platform]);
    expect(s.traces()).toContain(s.sendMethod);
    s.post('asker', '!why', { thread: place });
    await s.sees(place, 'Source:');

    s.vote('asker', answer, '👎');
    expect((await s.deskShows('Answer voted down')).text).toContain(`${WIKI}/leave.md`);

    const question = s.post('asker', 'hush: is there a shuttle bus', { thread: place });
    await s.outcomes(3);
    s.post('reviewer', 'hush: no idea', { thread: place });
    await s.outcomes(4);
    s.post('asker', '!human', { thread: place });
    await s.sees(place, 'passed this on');
    expect((await s.card('Answer')).text).toMatch(/Request.*shuttle bus.*Thread.*parental leave.*didfind.*no idea/s);
    await s.fill('Answer', 'It leaves at **eight**.');
    const relayed = await s.message(place, 'eight');
    const name = platform === 'telegram' ? `User${s.people.reviewer}` : 'bob';
    expect(relayed.text).toContain(`Answer from ${name}`);
    // A group has no threads, so only a reply tells the asker that this is for them.
    if (platform === 'telegram') expect(relayed.reply_to_message.message_id).toBe(question.id);

    expect((await s.card('Keep')).text).toContain('everyone who can ask the agent default');
    expect(await s.sql('SELECT FROM verified_answer')).toEqual([]);
    await s.fill('Keep', 'Is there a shuttle bus?');
    await s.until(() => s.toldToPressers().some((text) => text.includes('Kept as a verified answer')));

    const next = s.ask('reviewer', 'find: shuttle bus');
    expect(await s.sees(next, 'Answer verified by')).toMatch(
      new RegExp(`by ${name} on \\d{4}-\\d\\d-\\d\\d: Is there a`),
    );
    const request = s.asked('main').at(-1);
    expect(toolResults(request).at(-1).text).toMatch(/^\[S\d\] Answer verified.*\nIt leaves at/);
    expect(request.tools.map(({ name }) => name)).not.toContain('stay_silent');
    expect(await s.outcomes(6)).toEqual(['silent', 'answered', 'silent', 'silent', 'answered', 'answered']);
    expect(s.asked('main').map(promptOf).join()).not.toMatch(/from a (bot|stranger)/);

    const { place: apart } = s.post('reviewer', '!human and a train?');
    await s.until(() => s.texts(apart).at(-1)?.includes('passed this on'));
    await s.settled();
    expect((await s.card('Answer')).text).toContain('and a train?');
  },
);
