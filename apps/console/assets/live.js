// Keeps each element that has an id and `data-live` up to date.
import { all, announceControl } from './dom.js';

const REFRESH_EVERY_MS = 2000;
const TIMEOUT_MS = 15_000;
/** A page that is slow to make is asked for less often, so that it takes a tenth of the server's time at most. */
const REST_FACTOR = 10;

/** The inbox names its own address for updates, so that they are about the review that it shows. */
const source = () => document.querySelector('[data-source]')?.dataset.source ?? location.href;

/** Each live region as the server last sent it, before the reader opened or closed anything. */
const sent = new Map(all('[data-live]').map((region) => [region.id, region.innerHTML]));

const isSelected = (region) => !getSelection().isCollapsed && getSelection().containsNode(region, true);

/** Names each `details` of a region in a way that holds when more is added around it. */
const foldsIn = (region) =>
  [region, ...all('article', region)].flatMap((parent) =>
    all('details', parent)
      .filter((fold) => fold.closest('[id]') === parent)
      .map((fold, position) => [`${parent.id} ${position}`, fold]),
  );

const nameOf = (element) => element.getAttribute('href') ?? element.id;

function update(region, fresh) {
  if (sent.get(region.id) === fresh.innerHTML || isSelected(region)) return;
  sent.set(region.id, fresh.innerHTML);
  const before = new Map(foldsIn(region));
  for (const [name, fold] of foldsIn(fresh)) fold.open = before.get(name)?.open ?? fold.open;
  // A chart keeps the step that is being read.
  for (const { id } of all('.readings :checked', region))
    Object.assign(fresh.querySelector(`#${id}`) ?? {}, { checked: true });
  const focused = region.contains(document.activeElement) && nameOf(document.activeElement);
  region.replaceChildren(...fresh.childNodes);
  all('a, .readings input', region)
    .find((each) => nameOf(each) === focused)
    ?.focus({ preventScroll: true });
  // What is said while a call waits moves the buttons, and should be seen before one is pressed.
  if (region.querySelector('button') || region.id.startsWith('meanwhile-')) announceControl();
}

/** An empty inbox opens the first item that arrives. It does so once, so that a slow page is left to load. */
function openFirstArrival() {
  const row = document.querySelector('.vacant [data-row]');
  row?.closest('.vacant').classList.remove('vacant');
  row?.click();
}

/** Updates the page. Returns what is wrong, if anything. */
async function refresh() {
  const response = await fetch(source(), { signal: AbortSignal.timeout(TIMEOUT_MS) });
  if (response.status === 401) return 'You are signed out, so this page is no longer updated.';
  if (!response.ok) return `This page could not be updated (status ${response.status}).`;
  const page = new DOMParser().parseFromString(await response.text(), 'text/html');
  for (const region of all('[data-live]')) {
    const fresh = page.getElementById(region.id);
    if (fresh) update(region, fresh);
  }
  openFirstArrival();
}

async function keepLive() {
  const startedAt = performance.now();
  if (!document.hidden) {
    const problem = await refresh().catch(() => 'Agate cannot be reached, so this page may be out of date.');
    Object.assign(document.getElementById('stale'), { hidden: !problem, textContent: problem ?? '' });
  }
  const restMs = Math.min((performance.now() - startedAt) * REST_FACTOR, TIMEOUT_MS);
  setTimeout(keepLive, Math.max(REFRESH_EVERY_MS, restMs));
}

if (document.querySelector('main [data-live]')) setTimeout(keepLive, REFRESH_EVERY_MS);
