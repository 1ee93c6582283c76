import { html } from 'hono/html';
import type { Html } from './format.js';

/** What the script files a field's unsent text under. */
export interface DraftName {
  /** The id of a review, or of the verified answer that came of it. */
  id: string;
  action: string;
  /** The page that has the field. */
  path: string;
  personal?: boolean;
}

const attributes = ({ id, action, path, personal = false }: DraftName): Html =>
  html`data-review="${id}" data-action="${action}" data-path="${path}" data-personal="${String(personal)}"`;

/** A browser drops the first line break in a textarea. */
const fieldText = (text: string): string => `\n${text}`;

export const keyHint = (keys: string): Html => html`<kbd aria-hidden="true">${keys}</kbd>`;

const DISCARD = html`<button type="reset" class="quiet">Discard</button>`;
const UNSAVED = html`<p class="unsaved" role="alert" hidden>This browser cannot store your text. Copy it before you leave the page.</p>`;

export interface Field {
  draft: DraftName;
  name: string;
  label: string;
  rows: number;
  /** The shortcut that leads to it. */
  key?: string;
  initial: string;
  /** A text that was sent and refused. */
  returned?: string;
}

/** The script keeps what is written here, if it stands in a form inside a `details`. */
export const draftField = ({ draft, name, label, rows, key, initial, returned }: Field): Html =>
  html`<label>${label}<textarea name="${name}" rows="${rows}" dir="auto" required ${key ? html`data-key="${key}"` : ''} data-returned="${String(returned !== undefined)}" ${attributes(draft)}>${fieldText(returned ?? initial)}</textarea></label>`;

/** Ends a form that has such fields. */
export const sendRow = (label: string): Html =>
  html`<div class="send"><button type="submit" class="primary">${label}${keyHint('Ctrl Enter')}</button>${DISCARD}</div>${UNSAVED}`;

/** Holds a text that came too late. It is hidden until the server or the script has one to put in it. */
export function lateBox(draft: DraftName, label: string, returned?: string): Html {
  const field = html`<textarea rows="6" dir="auto" readonly aria-label="Your text for ${label}" ${attributes(draft)}>${fieldText(returned ?? '')}</textarea>`;
  return html`<details ${returned ? 'open' : 'hidden'}><summary>Your text, which was not sent</summary><form method="post">${field}${DISCARD}${UNSAVED}</form></details>`;
}

/** Attributes that tell the script which text has been stored, so that its draft can go. */
export const sentAs = ({ id, action }: Pick<DraftName, 'id' | 'action'>, text: string): Html =>
  html`data-review="${id}" data-action="${action}" data-sent="${text}"`;
