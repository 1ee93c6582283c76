// A draft is `{ review, action, path, version, text, savedAt }`. It is kept in this browser, under the id of whoever is
// signed in. `version` is that of the verified answer which it was written against.

const KEPT_MS = 7 * 24 * 3_600_000;
const PREFIX = 'draft ';
const OWN_PREFIX = `${PREFIX}${document.querySelector('[data-viewer]')?.dataset.viewer} `;

const keyOf = ({ review, action }) => `${OWN_PREFIX}${review} ${action}`;

/** Everyone's drafts, each with its place. There are none in a browser that refuses storage. */
function stored() {
  try {
    return [localStorage, sessionStorage].flatMap((storage) =>
      Object.keys(storage)
        .filter((key) => key.startsWith(PREFIX))
        .map((key) => ({ storage, key, draft: JSON.parse(storage.getItem(key)) })),
    );
  } catch {
    return [];
  }
}

export const listDrafts = () => stored().flatMap(({ key, draft }) => (key.startsWith(OWN_PREFIX) ? draft : []));

export const findDraft = (which) => stored().find(({ key }) => key === keyOf(which))?.draft;

/** Returns false if the browser refuses. A draft about personal data lasts only as long as its tab. */
export function saveDraft({ review, action, path, personal }, text, version) {
  const draft = { review, action, path, version, text, savedAt: Date.now() };
  try {
    (personal === 'true' ? sessionStorage : localStorage).setItem(keyOf(draft), JSON.stringify(draft));
    return true;
  } catch {
    return false;
  }
}

export function dropDraft(which) {
  for (const { storage, key } of stored()) if (key === keyOf(which)) storage.removeItem(key);
}

export function dropOldDrafts() {
  for (const { storage, key, draft } of stored()) if (Date.now() - draft.savedAt > KEPT_MS) storage.removeItem(key);
}
