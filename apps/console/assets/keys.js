// Shortcuts move the focus or open a box. None of them decides anything.
import { all } from './dom.js';

/** A character that is no shortcut shows that someone is typing. Shortcuts are then off until a pause this long. */
const TYPING_PAUSE_MS = 1000;
let typingUntil = 0;

/** In the inbox a move opens the item. In a table it only goes to it. */
function move(by) {
  const rows = all('[data-row]');
  const here = rows.findIndex((row) => row === document.activeElement || row.ariaCurrent === 'true');
  const row = rows[here < 0 ? 0 : here + by];
  if (row?.ariaCurrent) row.click();
  else row?.focus();
}

function goTo(control) {
  control.closest('details')?.setAttribute('open', '');
  control.focus();
}

function onCharacter(event) {
  const { key, target } = event;
  const control = all('[data-key]').find(({ dataset }) => dataset.key === key);
  const step = { j: 1, k: -1 }[key];
  // A space by itself scrolls the page.
  if (performance.now() < typingUntil || !(control || step || key === ' ')) {
    typingUntil = performance.now() + TYPING_PAUSE_MS;
    if (target.matches('[data-key]')) target.blur();
  } else if (step) {
    move(step);
  } else if (control) {
    event.preventDefault();
    goTo(control);
  }
}

document.addEventListener('keydown', (event) => {
  const { key, target } = event;
  if (event.isComposing || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  if (document.querySelector('dialog[open]')) return;
  if (key === 'Escape') {
    typingUntil = 0;
    target.closest('.choices details:not(.lone)')?.removeAttribute('open');
    target.blur();
  } else if (key.length === 1 && !target.matches('input, textarea, select')) {
    onCharacter(event);
  }
});

/** A hand that rests on a mouse moves it less than this. */
const JITTER_PIXELS = 5;
/** Where a click has opened or closed a box, and so moved the controls, until the pointer leaves that spot. */
let movedAt;

const isAtSpot = ({ clientX, clientY }) =>
  movedAt !== undefined && Math.hypot(clientX - movedAt.clientX, clientY - movedAt.clientY) < JITTER_PIXELS;

/** A further click on that spot, however slow, would press or focus whatever has taken the place of the box's button. */
function dropClickOnMovedControl(event) {
  // A key press makes a click too, whose `detail` is 0.
  if (event.detail === 0 || !isAtSpot(event) || event.target.closest('summary') === movedAt.summary) return;
  event.preventDefault();
  event.stopPropagation();
}

addEventListener('mousemove', (event) => {
  if (!isAtSpot(event)) movedAt = undefined;
});
addEventListener('mousedown', (event) => {
  const summary = event.target.closest('.choices summary');
  if (!isAtSpot(event)) movedAt = summary ? { summary, clientX: event.clientX, clientY: event.clientY } : undefined;
  dropClickOnMovedControl(event);
});
addEventListener('click', dropClickOnMovedControl, { capture: true });

// A box takes the focus within the click that opens it. The `toggle` event would come after the first keys.
document.addEventListener('click', (event) => {
  const box = event.target.closest('.choices summary')?.parentElement;
  if (!box || box.open) return;
  event.preventDefault();
  goTo(box.querySelector('textarea, button'));
});
