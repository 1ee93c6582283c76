import type { Button, Doc } from '../channels/channel.js';
import { doc, paragraph, plainDoc } from '../channels/markdown/build.js';
import { messengerOf } from '../channels/messengers.js';
import type { Address, Asker } from '../core/address.js';
import { derivedId } from '../core/ids.js';
import type { NewPart } from '../store/records.js';
import { ENTER_CODE, NEW_LINK, SIGN_IN_MINUTES } from './terms.js';

/** A person who has to sign in, the turn that waits for them, and the server's name. */
export interface Invitation {
  asker: Asker & { address: Address };
  turnId: string;
  server: string;
}

const newLink = (signInId: string): Button => ({ label: 'Send a new link', data: `${NEW_LINK}:${signInId}` });

function directAddress({ dm, address, person }: Invitation['asker']): Address {
  const { platform } = address;
  return dm ? address : { platform, chat: messengerOf(platform).directChat?.(person.id) ?? person.id };
}

const part = (key: string, address: Address, turnId: string, text: Doc, buttons?: Button[]): NewPart => ({
  key,
  address,
  turnId,
  content: { kind: 'message', doc: text, buttons },
});

/** The link goes only to the person's own chat. Its part has the sign-in's id as its key. */
export function linkPart({ asker, turnId, server }: Invitation, signInId: string, url: string): NewPart {
  const label = `Sign in to ${server} at ${new URL(url).host}`;
  const text = doc(
    paragraph(
      `To use ${server} for you, I need you to sign in to it. The link works once, within ${SIGN_IN_MINUTES} minutes.`,
    ),
    paragraph({ type: 'link', url, children: [{ type: 'text', value: label }] }),
    paragraph(
      'The last page shows a code. Enter it with the button below. Never enter a code that someone else gives you.',
    ),
  );
  const enter: Button = { label: 'Enter the code', data: `${ENTER_CODE}:${signInId}`, style: 'primary' };
  return part(signInId, directAddress(asker), turnId, text, [enter, newLink(signInId)]);
}

export function waitingPart({ asker, turnId, server }: Invitation): NewPart {
  const text = `${asker.person.name}, I need you to sign in to ${server}, and have sent you a link in a direct message. This conversation waits for that, for up to ${SIGN_IN_MINUTES} minutes. !stop ends the wait.`;
  return part(derivedId(turnId, server, 'sign in'), asker.address, turnId, plainDoc(text));
}

export function undeliveredPart({ asker, turnId }: Invitation, signInId: string): NewPart {
  const text = `${asker.person.name}, my direct message did not reach you. Allow direct messages from me, or start a chat with me, and then press the button.`;
  return part(derivedId(turnId, signInId, 'undelivered'), asker.address, turnId, plainDoc(text), [newLink(signInId)]);
}
