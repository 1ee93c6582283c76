import { describe, expect, test } from 'vitest';
import type { StartHarness } from '../conformance.js';
import { connect, eventually, page } from './fixture.js';

const LONGEST_DATA = 'revise:'.padEnd(64, '0');
const BUTTONS = [
  { label: 'Approve', data: 'approve:1', style: 'primary' },
  { label: 'Revise', data: LONGEST_DATA },
  { label: 'Reject', data: 'reject:1', style: 'danger' },
  { label: 'Judge again', data: 'judge:1' },
  { label: 'Later', data: 'later:1' },
];
const FORM = { title: 'Revise the answer', label: 'What should change', initial: 'Four quinces' };

export function describePresses(start: StartHarness) {
  async function withCard() {
    const fixture = await connect(start);
    const place = await fixture.asked(await fixture.harness.openThread());
    const card = await fixture.send(place, page('A held answer', BUTTONS));
    const told = (text) => eventually(() => expect(fixture.harness.toldToPresser(place)).toContain(text));
    return { fixture, harness: fixture.harness, listener: fixture.listener, place, card, told };
  }

  describe('buttons', () => {
    test('a press is reported with its place and person, who is told the reply', async () => {
      const { harness, listener, place, card, told } = await withCard();
      expect(harness.shown(place)[0].buttons).toEqual(BUTTONS.map(({ label }) => label));
      await harness.press(place, card, 'Reject');
      await told('Noted.');
      const user = { id: harness.user, name: expect.stringMatching(/\S/) };
      expect(listener.presses).toEqual([{ address: place, user, data: 'reject:1' }]);
    });

    test('a form comes back as a press with input, across a restart, and not as a message', async () => {
      const { fixture, harness, listener, place, card, told } = await withCard();
      listener.reply = async ({ input }) => (input === undefined ? { form: FORM } : { say: 'Sent back.' });
      await harness.press(place, card, 'Revise');
      await eventually(() => {
        for (const text of Object.values(FORM)) expect(harness.openForm(place)).toContain(text);
      });
      // Whatever the platform has still to be told about the press is settled before the next message is.
      await fixture.hear({ text: 'meanwhile', in: 'dm' });
      await fixture.restart();
      const input = 'Say <five> & no more\nthan that';
      await harness.submitForm(place, input);
      await told('Sent back.');
      expect(listener.presses.at(-1)).toMatchObject({ user: { id: harness.user }, data: LONGEST_DATA, input });
      expect(listener.presses.at(-1).address).toEqual(place);
      expect(listener.offered.map(({ text }) => text)).not.toContain(input);
    });

    test('a press that could not be stored leaves the channel listening', async () => {
      const { fixture, harness, listener, place, card } = await withCard();
      listener.reply = async () => {
        if (listener.presses.length === 1) throw new Error('rawerror7');
        return { say: 'Noted.' };
      };
      await harness.press(place, card, 'Approve');
      await eventually(() => expect(listener.presses).not.toEqual([]));
      await fixture.hear({ text: 'still there', in: 'dm' });
      expect([...harness.toldToPresser(place), ...fixture.texts(place)].join()).not.toContain('rawerror7');
    });
  });
}
