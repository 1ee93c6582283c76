import type { ButtonTarget, Entity, Media } from './update.js';

// Words for the pieces that ordinary messages, rich messages and polls have in common.

type Maybe = string | false | undefined;

export const joined = (separator: string, ...pieces: Maybe[]): string => pieces.filter(Boolean).join(separator);
export const lines = (...pieces: Maybe[]): string => joined('\n', ...pieces);

/** A label, and then what is behind it, unless that says the same. */
export const labelled = (label: string, target?: string): string =>
  target && target !== label ? `${label} (${target})` : label;

/** Each reader is shown a time in their own zone, so the model is given it in UTC. */
export const timeOf = (unixSeconds: number): string | undefined => new Date(unixSeconds * 1000).toJSON() ?? undefined;

/** A text, with the address of each link and the moment of each time after its label. */
export function spelledOut(text = '', entities: Entity[] = []): string {
  let readable = '';
  let at = 0;
  for (const { offset, length, url, unix_time } of entities) {
    const end = offset + length;
    const target = url ?? (unix_time === undefined ? undefined : timeOf(unix_time));
    if (target === undefined || end < at) continue;
    readable += `${text.slice(at, end)} (${target})`;
    at = end;
  }
  return readable + text.slice(at);
}

export const describeButton = (label: string, { url, web_app, login_url, copy_text }: ButtonTarget): string =>
  `[Button: ${labelled(label, url ?? web_app?.url ?? login_url?.url ?? copy_text?.text)}]`;

/** What is attached, other than the files themselves. */
export function describeMedia({ sticker, venue, location = venue?.location, audio, link }: Media): string {
  const point = location && `${location.latitude}, ${location.longitude}`;
  const place = venue ? labelled(`${venue.title}, ${venue.address}`, point) : point;
  const track = joined(' by ', audio?.title, audio?.performer);
  return lines(
    sticker && `[${joined(': ', 'Sticker', sticker.emoji)}]`,
    place && `[Location: ${place}]`,
    track && `[Audio: ${track}]`,
    link?.url && `[Link: ${link.url}]`,
  );
}
