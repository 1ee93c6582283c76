// Keeps what a reviewer writes until it is sent or discarded, and asks before an act that would pass it over.
import { all, announceControl } from './dom.js';
import { dropDraft, dropOldDrafts, findDraft, listDrafts, saveDraft } from './draft-store.js';

const EXCERPT_CHARACTERS = 40;

const fields = all('textarea[data-review]');
const boxOf = (field) => field.closest('details');
const isUnsent = (field) => boxOf(field).classList.contains('unsent');

const versionOf = (field) => field.form.elements.version;
const wasReturned = (field) => field.dataset.returned === 'true';
/** A text that the server gave back is the field's default, and is unsent all the same. */
const differs = (field) => field.value !== field.defaultValue || wasReturned(field);

function save(field) {
  boxOf(field).classList.toggle('unsent', all('textarea', field.form).some(differs));
  if (!differs(field)) dropDraft(field.dataset);
  else field.form.querySelector('.unsaved').hidden = saveDraft(field.dataset, field.value, versionOf(field)?.value);
}

function restore(field) {
  const draft = findDraft(field.dataset);
  if (!draft) return;
  field.value = draft.text;
  // The server then notices an edit that someone has made since the draft was begun.
  if (draft.version && versionOf(field)) versionOf(field).value = draft.version;
  Object.assign(boxOf(field), { hidden: false, open: true }).classList.add('unsent');
}

function discard(field) {
  dropDraft(field.dataset);
  if (versionOf(field)) versionOf(field).value = versionOf(field).dataset.shown;
  const box = boxOf(field);
  Object.assign(box, { hidden: field.readOnly, open: box.classList.contains('lone') }).classList.remove('unsent');
}

/** A draft is dropped only once the server shows a decision with that very text. */
function dropSent() {
  for (const { dataset } of all('[data-sent]')) {
    if (findDraft(dataset)?.text.trim() === dataset.sent.trim()) dropDraft(dataset);
  }
}

const pathOf = ({ path, review }) => path ?? `/reviews/${review}`;

/** An item that someone else decides leaves the list, so this may be the only way back to its draft. */
function linkOtherDrafts(line) {
  const others = listDrafts().filter((draft) => pathOf(draft) !== fields[0]?.dataset.path);
  for (const draft of others) {
    const { text } = draft;
    const textContent = text.length > EXCERPT_CHARACTERS ? `${text.slice(0, EXCERPT_CHARACTERS)}…` : text;
    line.append(Object.assign(document.createElement('a'), { href: pathOf(draft), textContent }));
  }
  line.hidden = others.length === 0;
}

/** What to ask before this form is sent, if anything. */
function questionFor(form) {
  if (form.id === 'sign-out') {
    return listDrafts().length > 0 && 'You have text that was not sent. Signing out deletes it from this browser.';
  }
  const passesOver =
    form.closest('.choices, #judge-all') && fields.some((field) => field.form !== form && isUnsent(field));
  return passesOver && 'You wrote a text for this item. This decision goes ahead without it.';
}

function ask(question, { target: form, submitter }) {
  const dialog = document.getElementById('question');
  const confirm = dialog.querySelector('[data-guarded]');
  dialog.querySelector('p').textContent = question;
  confirm.textContent = `${submitter.firstChild.textContent} anyway`;
  confirm.onclick = () => {
    if (form.id === 'sign-out') listDrafts().forEach(dropDraft);
    form.submit();
  };
  dialog.showModal();
  announceControl();
}

dropOldDrafts();
dropSent();
for (const field of fields) {
  // Someone may have begun to write before this script arrived. An edit that was given back has a newer version.
  if (field.value !== field.defaultValue || (wasReturned(field) && versionOf(field))) save(field);
  else restore(field);
  if (field !== document.activeElement) field.selectionStart = field.value.length;
  field.addEventListener('input', () => save(field));
  field.form.addEventListener('reset', () => discard(field));
}
all('#other-drafts').forEach(linkOtherDrafts);

// Another tab may be writing on the same item.
addEventListener('storage', () =>
  fields.filter((field) => findDraft(field.dataset)?.text !== field.value).forEach(restore),
);

document.addEventListener('submit', (event) => {
  const question = questionFor(event.target);
  if (!question) return;
  event.preventDefault();
  ask(question, event);
});
