// What an installation shows to people and programs, read in the same way from the old build and from today's.
import { DM, PEOPLE, TOPICS } from './installation.js';

const TIME = /\d{4}-\d\d-\d\dT[\d:.]+Z/g;
const LONGEST_TEXT = 120;

/** A command's JSON. Times are masked, since they move when the fixture is loaded, and long texts are cut. */
export async function printedBy(installation, command) {
  const printed = await installation.cli(...command.split(' '));
  return JSON.parse(printed.replaceAll(TIME, '(time)'), (_key, value) =>
    typeof value === 'string' ? value.slice(0, LONGEST_TEXT) : value,
  );
}

/** The replies to `!status` and `!why`. The asker had the last turn in each of these conversations. */
export async function commandReplies({ ask }) {
  const replies = {};
  for (const [name, place] of Object.entries({ dm: DM, shared: TOPICS.shared, held: TOPICS.rejected })) {
    replies[name] = {
      status: await ask(place, '!status', PEOPLE.asker, 'Spent in'),
      why: await ask(place, '!why', PEOPLE.asker, 'Cost:'),
    };
  }
  return replies;
}

/** The figures at the top of the console's overview, by their labels. */
export async function consoleFigures(installation) {
  const link = new URL((await installation.cli('console')).trim());
  const signedIn = await fetch(new URL('/sign-in', link), {
    method: 'POST',
    headers: { origin: link.origin },
    body: link.searchParams,
    redirect: 'manual',
  });
  const cookie = signedIn.headers.get('set-cookie').split(';')[0];
  const page = await (await fetch(link.origin, { headers: { cookie } })).text();
  return Object.fromEntries([...page.matchAll(/<dt>(.*?)<\/dt><dd>(.*?)<\/dd>/g)].map((match) => match.slice(1)));
}

/** Each field of a value, as its path and its type. A tool's `args` count as one field. */
function fieldsOf(value, path) {
  if (Array.isArray(value)) return [`${path}: array`, ...value.flatMap((item) => fieldsOf(item, `${path}[]`))];
  if (value === null || typeof value !== 'object' || path.endsWith('.args')) return [`${path}: ${typeof value}`];
  return Object.entries(value).flatMap(([key, field]) => fieldsOf(field, path ? `${path}.${key}` : key));
}

/** Every field that any hook has been given so far. */
export const hookFields = async (installation) =>
  [...new Set((await installation.hookEvents()).flatMap((event) => fieldsOf(event, '')))].sort();
