// Every page works without its scripts. They add live updates, the keyboard and drafts, and guard.js guards decisions.
import './live.js';
import './keys.js';
import './drafts.js';
import { all } from './dom.js';

// Scroll each list to its current entry.
for (const current of all('.rows [aria-current="true"], #tabs [aria-current="page"]')) {
  const list = current.parentElement;
  const [item, box] = [current, list].map((each) => each.getBoundingClientRect());
  list.scrollBy(Math.max(0, item.right - box.right), Math.max(0, item.bottom - box.bottom));
}

// What was last done is announced once, and not again after a reload or a step back.
const query = new URLSearchParams(location.search);
if (query.has('decided') || query.has('done')) history.replaceState(null, '', location.pathname);
