import { OperatorError } from '../../../libs/core/errors.js';

/** Stops as soon as the input is too long, so that an endless pipe is refused too. */
async function readPipe(limit: number): Promise<string> {
  const decoder = new TextDecoder('utf-8', { fatal: true });
  let text = '';
  try {
    for await (const chunk of process.stdin) {
      text += decoder.decode(chunk, { stream: true });
      // CRLF counts as one character in the end.
      if (text.length > 2 * limit) break;
    }
    if (text.length <= 2 * limit) return (text + decoder.decode()).replaceAll('\r\n', '\n').trimEnd();
  } catch (error) {
    if (error instanceof TypeError) throw new OperatorError('Standard input is not UTF-8 text. Convert it first.');
    throw error;
  }
  throw new OperatorError(`Standard input is over the ${limit} characters that limits.messageCharacters allows.`);
}

/** Standard input is read only where `-` or the lack of words asks for it: a script may have left it open. */
export async function promptFrom(words: readonly string[], limit: number): Promise<string> {
  const typed = words.filter((word) => word !== '-').join(' ');
  const reads = words.includes('-') || (words.length === 0 && !process.stdin.isTTY);
  const prompt = [typed, reads ? await readPipe(limit) : ''].filter(Boolean).join('\n\n');
  if (prompt.trim() === '') throw new OperatorError('There is no prompt. Give one as an argument, or pipe one in.');
  return prompt;
}
