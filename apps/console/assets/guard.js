// A control that changes something takes one deliberate act, on a page that the reader has had time to see: a single
// click, or Ctrl+Enter. This is a classic script in the page's head, so it is in force before any control exists.

/** How long a page must have been visible before its controls work. */
const SETTLE_MS = 800;
/** If the next page has not come by then, as when its loading was stopped, this one works again. */
const LEAVE_MS = 15_000;
const GUARDED = 'form[method="post"] button, [data-guarded]';

/** One of `settling`, `ready` and `leaving`. */
let state = 'settling';
let timer;
let pressBeganEarly = false;

function hint(text) {
  const line = document.getElementById('hint');
  if (line) line.textContent = text;
}

function enter(next) {
  state = next;
  clearTimeout(timer);
  for (const control of document.querySelectorAll(GUARDED)) {
    control.ariaDisabled = String(state !== 'ready');
    control.ariaKeyShortcuts = 'Control+Enter Meta+Enter';
  }
  if (state === 'ready' || document.hidden) return;
  timer = setTimeout(() => enter('ready'), state === 'leaving' ? LEAVE_MS : SETTLE_MS);
}

function settle() {
  if (state !== 'leaving') enter('settling');
}

function guardClick(event) {
  if (!event.target.closest(GUARDED)) return;
  // `detail` counts the clicks of a pointer. It is 0 for Ctrl+Enter, and for a screen reader's own command.
  const isDeliberate = event.detail === 0 || (event.detail === 1 && !pressBeganEarly);
  if (state === 'ready' && isDeliberate) return;
  event.preventDefault();
  event.stopPropagation();
  if (state !== 'leaving') hint('That came too soon after the page changed, so nothing was done.');
  // The wait starts again, so a run of hasty presses never gets through.
  settle();
}

function guardKey(event) {
  const { key, target, type } = event;
  if (event.isComposing || (key !== 'Enter' && key !== ' ')) return;
  const isChord = key === 'Enter' && (event.ctrlKey || event.metaKey);
  const control =
    isChord && target.matches('textarea') ? target.form.querySelector('[type="submit"]') : target.closest(GUARDED);
  if (!control) return;
  event.preventDefault();
  if (type === 'keyup' || event.repeat) return;
  if (isChord) control.click();
  else hint('To confirm, press Ctrl+Enter, or ⌘+Enter on a Mac.');
}

addEventListener('click', guardClick, { capture: true });
addEventListener('keydown', guardKey, { capture: true });
// Some browsers press a button when the space bar comes up, whatever became of its going down.
addEventListener('keyup', guardKey, { capture: true });
addEventListener('pointerdown', () => {
  pressBeganEarly = state !== 'ready';
  hint('');
});
addEventListener('focusin', () => hint(''));

addEventListener('DOMContentLoaded', settle);
addEventListener('pageshow', () => enter('settling'));
document.addEventListener('visibilitychange', settle);
// The other scripts send this when they put a control before the reader.
addEventListener('controlshown', settle);
addEventListener('beforeunload', () => enter('leaving'));
addEventListener('submit', ({ defaultPrevented, target }) => {
  if (!defaultPrevented && target.method === 'post') enter('leaving');
});
