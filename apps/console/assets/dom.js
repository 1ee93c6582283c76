export const all = (selector, root = document) => [...root.querySelectorAll(selector)];

/** Has guard.js give the reader time to see a control that was not there before. */
export const announceControl = () => dispatchEvent(new Event('controlshown'));
