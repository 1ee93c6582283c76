import { diffLines } from 'diff';
import { z } from 'zod';
import { dossierOf, exactly } from '../../../libs/review/dossier.js';
import type { ReviewItem } from '../../../libs/store/records.js';
import { EDIT_FILE } from '../../../libs/tools/files/manifests.js';
import type { Paint } from './paint.js';

const DIFF_TIMEOUT_MS = 1000;
const editSchema = z.strictObject({ path: z.string(), old: z.string(), new: z.string() });

function diffOf(before: string, after: string, paint: Paint): string {
  const changes = diffLines(`${before}\n`, `${after}\n`, { timeout: DIFF_TIMEOUT_MS }) ?? [
    { value: `${before}\n`, added: false, removed: true },
    { value: `${after}\n`, added: true, removed: false },
  ];
  const lines = changes.flatMap(({ value, added, removed }) =>
    exactly(value)
      .split('\n')
      .slice(0, -1)
      .map((line) => (added ? paint('green', `+ ${line}`) : removed ? paint('red', `- ${line}`) : `  ${line}`)),
  );
  return lines.join('\n');
}

/** All that is being decided, with nothing cut and nothing hidden. The person has just typed the request themselves. */
export function describeQuestion(item: ReviewItem, paint: Paint): string {
  const { subject } = item;
  const { title, sections } = dossierOf(item);
  const edit =
    'tool' in subject && subject.tool === EDIT_FILE.name ? editSchema.safeParse(subject.args).data : undefined;
  const call = edit && {
    heading: 'Call',
    text: `${EDIT_FILE.name} ${exactly(JSON.stringify(edit.path))}\n${diffOf(edit.old, edit.new, paint)}`,
  };
  const rest = sections.filter(
    ({ heading, central }) => !['Request', 'Tool evidence'].includes(heading) && !(call && central),
  );
  const parts = [...(call ? [call] : []), ...rest].map(
    ({ heading, text }) => `${paint('dim', `${heading}:`)}\n${text.replace(/^/gm, '  ')}`,
  );
  return ['', paint('yellow', title), ...parts].join('\n');
}
