import type { Press, PressReply } from '../channels/channel.js';
import { principalKeyOf } from '../core/principal.js';
import { countTry, endSignIn, findSignIn, type SignIn } from '../store/sign-ins.js';
import type { Store } from '../store/store.js';
import type { Services } from '../turns/services.js';
import { hashOfCode, MAX_TRIES } from './terms.js';

const OVER = { say: 'This sign-in is over. Use my latest link, or ask me again.' };
const NEXT_LINK = 'If I am still waiting for you, a new link is on its way. Otherwise, ask me again.';

/** The messenger says who pressed, which is what ties a sign-in to its person. */
async function ownSignIn(store: Store, { user, address }: Press, id: string): Promise<SignIn | PressReply> {
  const signIn = /^[0-9a-f]+$/.test(id) ? await findSignIn(store, { id }) : undefined;
  if (!signIn) return OVER;
  const isOwn = signIn.owner === principalKeyOf({ person: user, address, dm: false });
  return isOwn ? signIn : { say: 'This button is for the person who has to sign in.' };
}

export async function enterCode({ store }: Pick<Services, 'store'>, press: Press, id: string): Promise<PressReply> {
  const signIn = await ownSignIn(store, press, id);
  if (!('sealed' in signIn)) return signIn;
  if (!signIn.codeHash) return { say: 'Open the link and sign in first. The last page shows the code.' };
  if (press.input === undefined)
    return { form: { title: 'Finish signing in', label: 'The code that your browser shows' } };

  if ((await countTry(store, id, MAX_TRIES)) && hashOfCode(id, press.input) === signIn.codeHash) {
    if (!(await endSignIn(store, signIn, 'keep'))) return OVER;
    return { say: `You are signed in to ${signIn.server}. !disconnect ${signIn.server} ends that.` };
  }
  if (signIn.tries + 1 < MAX_TRIES) return { say: 'That is not the code. Press the button to try again.' };
  await endSignIn(store, signIn, 'drop');
  return { say: `That was the last of ${MAX_TRIES} tries. ${NEXT_LINK}` };
}

/** The old link stops working, and the turn that waits makes the new one. */
export async function askForNewLink({ store }: Pick<Services, 'store'>, press: Press, id: string): Promise<PressReply> {
  const signIn = await ownSignIn(store, press, id);
  if (!('sealed' in signIn)) return signIn;
  await endSignIn(store, signIn, 'drop');
  return { say: NEXT_LINK };
}
