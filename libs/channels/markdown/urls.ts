/** Chinese and Japanese put no space after a URL, so their punctuation ends one. */
export const CJK_PUNCTUATION = /[、。，；：！？（）「」『』【】《》]/;

const CANDIDATE = new RegExp(String.raw`https?://(?:(?!${CJK_PUNCTUATION.source})[^\s<>"\x60\\])+`, 'gi');

/** Whether a URL may be made clickable. Any other is shown as text. */
export const isLive = (url: string): boolean =>
  /^(?:https?:\/\/|mailto:)[^\s<>\p{C}]+$/iu.test(url) && URL.canParse(url);

/** The web addresses in running text, without the punctuation of the sentence around them. */
export function bareUrls(text: string): { url: string; at: number }[] {
  return [...text.matchAll(CANDIDATE)]
    .map((match) => ({ url: withoutTrail(match[0]), at: match.index }))
    .filter(({ url }) => isLive(url));
}

function withoutTrail(url: string): string {
  let unopened = url.split(')').length - url.split('(').length;
  let end = url.length;
  while (url[end - 1] === ')' ? unopened-- > 0 : /[.,;:!?'*\]]/.test(url.charAt(end - 1))) end--;
  return url.slice(0, end);
}
