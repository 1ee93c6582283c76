// Keeps what a reviewer writes until it is sent or discarded, and asks before an act that would pass it over.
import { all, announceControl } from './dom.js';
import { dropDraft, dropOldDrafts, findDraft, listDrafts, saveDraft } from './draft-store.js';

const EXCERPT_CHARACTERS = 40;

const fields = all('textarea[data-review]');
const boxOf = (field) => field.closest('details');
const isUnsent = (field) => boxOf(field).classList.contains('unsent');

function save(field) {
  // A text that the server gave back is the field's default, and is unsent all the same.
  const differs = field.value !== field.defaultValue || field.dataset.returned === 'true';
  boxOf(field).classList.toggle('unsent', differs);
  if (!differs) dropDraft(field.dataset);
  else field.form.querySelector('.unsaved').hidden = saveDraft(field.dataset, field.value);
}

function restore(field) {
  const draft = findDraft(field.dataset);
  if (!draft) return;
  field.value = draft.text;
  Object.assign(boxOf(field), { hidden: false, open: true }).classList.add('unsent');
}

function discard(field) {
  dropDraft(field.dataset);
  Object.assign(boxOf(field), { hidden: field.readOnly, open: false }).classList.remove('unsent');
}

/** A draft is dropped only once the server shows a decision with that very text. */
function dropSent() {
  for (const { dataset } of all('[data-sent]')) {
    if (findDraft(dataset)?.text === dataset.sent) dropDraft(dataset);
  }
}

/** An item that someone else decides leaves the list, so this may be the only way back to its draft. */
function linkOtherDrafts(line) {
  const others = listDrafts().filter(({ review }) => review !== fields[0]?.dataset.review);
  for (const { review, text } of others) {
    const textContent = text.length > EXCERPT_CHARACTERS ? `${text.slice(0, EXCERPT_CHARACTERS)}…` : text;
    line.append(Object.assign(document.createElement('a'), { href: `/reviews/${review}`, textContent }));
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
  // Someone may have begun to write before this script arrived.
  if (field.value === field.defaultValue) restore(field);
  else save(field);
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
