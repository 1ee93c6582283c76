import { format, getFormatFromId, getFormatInfo, isValidFormat } from 'numfmt';

const SECONDS_A_DAY = 86_400;
/** From the first day of the 1900 date system to that of the 1904 system. */
const DAYS_TO_1904 = 1462;

/** Spreadsheets keep 15 digits. What a file has beyond them is the noise of binary fractions. */
export const plainNumber = (value: number): string =>
  String(Number.isInteger(value) ? value : Number(value.toPrecision(15)));

export const percentage = (value: number): string => `${plainNumber(value * 100)}%`;

export const duration = (days: number): string => `${days < 0 ? '-' : ''}${format('[hh]:mm:ss', Math.abs(days))}`;

/** A built-in format's pattern. Its currency depends on the reader's country, so none is named. */
export const builtInPattern = (id: number): string => getFormatFromId(id).replaceAll('$', '');

function dateWriter(showsTime: boolean, is1904: boolean): (value: number) => string {
  return (value) => {
    const hasTime = showsTime || Math.round(value * SECONDS_A_DAY) % SECONDS_A_DAY !== 0;
    return format(hasTime ? 'yyyy-mm-dd hh:mm:ss' : 'yyyy-mm-dd', is1904 ? value + DAYS_TO_1904 : value);
  };
}

/**
 * How to write the numbers that have a format. The format gives only the meaning: a date is written as in ISO 8601
 * whatever the author's country, and no number is rounded or has its digits grouped.
 */
export function numberWriter(pattern: string, is1904: boolean): (value: number) => string {
  if (!isValidFormat(pattern)) return plainNumber;
  const { type, isPercent } = getFormatInfo(pattern);
  if (type === 'date' || type === 'datetime') return dateWriter(type === 'datetime', is1904);
  if (type === 'time') {
    const isElapsed = /\[(h+|m+|s+)\]/i.test(pattern);
    return (value) => (isElapsed || value < 1 ? duration(value) : dateWriter(true, is1904)(value));
  }
  if (isPercent) return percentage;
  // Postal codes and article numbers get their leading zeros from the format.
  if (/^00[0\\ -]*$/.test(pattern))
    return (value) => (Number.isInteger(value) ? format(pattern, value) : plainNumber(value));
  const currency = /\[\$([^\]-]+)/.exec(pattern)?.[1] ?? /\p{Sc}/u.exec(pattern.replace(/\[[^\]]*\]|_./g, ''))?.[0];
  return currency ? (value) => `${plainNumber(value)} ${currency}` : plainNumber;
}
