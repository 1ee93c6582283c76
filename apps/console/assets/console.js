// Every page works without this script. It adds live updates and the keyboard.

const REFRESH_EVERY_MS = 2000;
const TIMEOUT_MS = 15_000;
/** A page that is slow to make is asked for less often, so that it takes a tenth of the server's time at most. */
const REST_FACTOR = 10;

const all = (selector, root = document) => [...root.querySelectorAll(selector)];

/** Each live region as the server last sent it, before the reader opened or closed anything. */
const sent = new Map(all('[data-live]').map((region) => [region.id, region.innerHTML]));

const isInUse = (region) =>
  all('textarea', region).some((field) => field.closest('details').open || field.value !== field.defaultValue) ||
  (!getSelection().isCollapsed && getSelection().containsNode(region, true));

/** Names each `details` of a region in a way that holds when more is added around it. */
const foldsIn = (region) =>
  [region, ...all('article', region)].flatMap((parent) =>
    all('details', parent)
      .filter((fold) => fold.closest('[id]') === parent)
      .map((fold, position) => [`${parent.id} ${position}`, fold]),
  );

function update(region, fresh) {
  if (sent.get(region.id) === fresh.innerHTML || isInUse(region)) return;
  sent.set(region.id, fresh.innerHTML);
  const before = new Map(foldsIn(region));
  for (const [name, fold] of foldsIn(fresh)) fold.open = before.get(name)?.open ?? fold.open;
  const focused = region.contains(document.activeElement) && document.activeElement.getAttribute('href');
  region.replaceChildren(...fresh.childNodes);
  all('a', region)
    .find((link) => link.getAttribute('href') === focused)
    ?.focus({ preventScroll: true });
}

/** Gives what is wrong, if anything. */
async function refresh() {
  const response = await fetch(location.href, { signal: AbortSignal.timeout(TIMEOUT_MS) });
  if (response.status === 401) return 'You are signed out, so this page is no longer updated.';
  if (!response.ok) return `This page could not be updated (status ${response.status}).`;
  const page = new DOMParser().parseFromString(await response.text(), 'text/html');
  // A review's id is part of its region's, so another one never takes its place under the reader's hands.
  for (const region of all('[data-live]')) {
    const fresh = page.getElementById(region.id);
    if (fresh) update(region, fresh);
  }
  for (const row of all('.rows [data-row]')) row.ariaCurrent = document.getElementById(row.dataset.row) !== null;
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

/** In the inbox a move opens the item. In a table it only goes to it. */
function move(by) {
  const rows = all('[data-row]');
  const here = rows.findIndex((row) => row === document.activeElement || row.ariaCurrent === 'true');
  const row = rows[here < 0 ? 0 : here + by];
  if (row?.ariaCurrent) row.click();
  else row?.focus();
}

/** A letter only goes to its button, so that no stray key decides anything. */
function pick(key) {
  const target = all('[data-key]').find(({ dataset }) => dataset.key === key);
  target?.closest('details')?.setAttribute('open', '');
  target?.focus();
  return target !== undefined;
}

document.addEventListener('keydown', (event) => {
  const { key, target } = event;
  const isChord = event.ctrlKey || event.metaKey;
  if (event.isComposing) return;
  if (key === 'Escape') {
    target.closest('.choices details')?.removeAttribute('open');
    target.blur();
  } else if (target.matches('input, textarea, select')) {
    if (key === 'Enter' && isChord) target.form.requestSubmit();
  } else if (!isChord && !event.altKey) {
    if (key === 'j' || key === 'k') move(key === 'j' ? 1 : -1);
    else if (pick(key)) event.preventDefault();
  }
});

for (const current of all('.rows [aria-current="true"], #tabs [aria-current="page"]')) {
  const list = current.parentElement;
  const [item, box] = [current, list].map((each) => each.getBoundingClientRect());
  list.scrollBy(Math.max(0, item.right - box.right), Math.max(0, item.bottom - box.bottom));
}
if (document.querySelector('main [data-live]')) setTimeout(keepLive, REFRESH_EVERY_MS);
