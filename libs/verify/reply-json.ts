/** The JSON that a model wrote as its whole reply, if it did. A code fence around it is forgiven, and nothing else. */
export function replyJson(text: string): unknown {
  try {
    return JSON.parse(/^```(?:json)?\s(.*)```$/is.exec(text.trim())?.[1] ?? text.trim());
  } catch {
    return undefined;
  }
}
