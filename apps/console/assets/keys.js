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
    target.closest('.choices details')?.removeAttribute('open');
    target.blur();
  } else if (key.length === 1 && !target.matches('input, textarea, select')) {
    onCharacter(event);
  }
});

/** Whether the latest single click opened or closed a box. */
let hasMovedControls = false;

/** Once a box has moved the controls, the rest of a double click would press or focus whatever has taken its place. */
function dropRestOfDoubleClick(event) {
  if (event.detail < 2 || !hasMovedControls) return;
  event.preventDefault();
  event.stopPropagation();
}

addEventListener('mousedown', (event) => {
  if (event.detail === 1) hasMovedControls = event.target.closest('.choices summary') !== null;
  dropRestOfDoubleClick(event);
});
addEventListener('click', dropRestOfDoubleClick, { capture: true });

// A box takes the focus within the click that opens it. The `toggle` event would come after the first keys.
document.addEventListener('click', (event) => {
  const box = event.target.closest('.choices summary')?.parentElement;
  if (!box || box.open) return;
  event.preventDefault();
  goTo(box.querySelector('textarea'));
});
