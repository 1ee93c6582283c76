import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import { parseHTML } from 'linkedom';

export const select = ({ text }, selector) => [...parseHTML(text).document.querySelectorAll(selector)];
export const textsOf = (page, selector) => select(page, selector).map((each) => each.textContent.trim());

export const consoleOf = (process) => /"console":"([^"]+)"/.exec(process.log())?.[1];

/** A browser without a script: it keeps its cookie, and says where its forms come from. */
export function visitor(base) {
  let cookie = '';
  const send = (method, path, body, headers) =>
    new Promise((resolve, reject) => {
      request(new URL(path, base), { method, headers: { cookie, ...headers } }, async (response) => {
        cookie = response.headers['set-cookie']?.[0].split(';')[0] ?? cookie;
        resolve({ status: response.statusCode, headers: response.headers, text: await text(response) });
      })
        .on('error', reject)
        .end(body);
    });
  const post = (path, fields = {}, headers = {}) =>
    send('POST', path, String(new URLSearchParams(fields)), {
      origin: base,
      'content-type': 'application/x-www-form-urlencoded',
      ...headers,
    });
  return {
    get: (path, headers = {}) => send('GET', path, undefined, headers),
    post,
    signIn: (link, headers = {}) => post('/sign-in', { token: new URL(link).searchParams.get('token') }, headers),
  };
}

export const linkIn = (message) => /https?:\S+token=[0-9a-f]{64}/.exec(message)?.[0];

/** Sends `!console` in a Telegram DM. */
export async function askForLink(s, user = s.people.reviewer) {
  const links = () => s.texts(user).flatMap((each) => linkIn(each) ?? []);
  const before = links().length;
  s.open('!console', user);
  return s.until(() => links()[before], 'a link');
}

export const operatorLink = async (s) => (await s.cli('console')).stdout.trim();

export async function signedIn(s, link) {
  const person = visitor(consoleOf(s.bot));
  await person.signIn(await link);
  return person;
}

/** Oldest first, once there are this many. */
export const openReviews = (s, count = 1) =>
  s.until(async () => {
    const rows = await s.sql('SELECT id, session_id FROM review WHERE decision IS NULL ORDER BY created_at');
    return rows.length === count && rows;
  }, `${count} open reviews`);
