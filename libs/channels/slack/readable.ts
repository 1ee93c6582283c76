import { bounded } from '../visible-text.js';
import type { Names } from './names.js';

/** Past this many in one text, people and channels keep their ids. */
const MAX_LOOKUPS = 50;

const SEQUENCE = /<([^<>|]*)(?:\|([^<>]*))?>/g;

const unescapeText = (text: string): string =>
  text.replaceAll('&lt;', '<').replaceAll('&gt;', '>').replaceAll('&amp;', '&');

function spell(target: string, label: string | undefined): string {
  if (/^[@#]/.test(target)) return label ? `${target[0]}${label}` : target;
  if (target.startsWith('!')) return label || `@${target.slice(1)}`;
  if (!label) return target;
  // Slack makes links of bare domains, addresses and numbers by itself. Those go back to how they were typed.
  const typed = label === target || label === target.replace(/^(?:https?:\/\/|mailto:|tel:)/, '');
  return typed ? label : `${label} (${target})`;
}

/** Turns Slack's `<…>` sequences and entities into what a person sees. */
export async function readable(text: string, names: Names): Promise<string> {
  const unlabelled = [...text.matchAll(SEQUENCE)].flatMap(([, target = '', label]) =>
    !label && /^[@#]\w+$/.test(target) ? [target] : [],
  );
  const lookUps = [...new Set(unlabelled)].slice(0, MAX_LOOKUPS).map(async (target): Promise<[string, string]> => {
    const id = target.slice(1);
    return [target, await (target.startsWith('@') ? names.user(id) : names.channel(id))];
  });
  const found = new Map(await Promise.all(lookUps));
  const spelled = text.replace(SEQUENCE, (_, target: string, label?: string) =>
    spell(target, label || found.get(target)),
  );
  return bounded(unescapeText(spelled));
}
