import {
  type Document,
  type ErrorCode,
  isMap,
  isNode,
  isPair,
  isScalar,
  isSeq,
  LineCounter,
  parse,
  parseDocument,
  visit,
} from 'yaml';
import { HOW_TO_FIND_IDS } from './chat-ids.js';
import { isMapping } from './fields.js';
import type { Place, Problem } from './problems.js';

const MAX_ALIASES = 1000;
const MAX_VALUES = 200_000;
const MAX_DEPTH = 20;

const QUOTE_IT = 'Check the indentation and brackets, and put quotes around a value that holds any of : # , { } [ ].';
const STAR = 'An unquoted * starts a YAML alias, and no &anchor above has this name. Put the value in quotes, as "*".';
const TOO_BIG = `The file nests deeper than ${MAX_DEPTH} levels, or its aliases expand to over ${MAX_VALUES} values. Simplify it.`;

/** The library's own messages quote the source, which may hold a secret. */
const SYNTAX: Partial<Record<ErrorCode, string>> = {
  TAB_AS_INDENT: 'YAML cannot be indented with tabs. Use spaces.',
  BAD_ALIAS: STAR,
  BAD_SCALAR_START: `An unquoted value cannot start with @, % or \`. Quote it, or use an id if it is a name. ${HOW_TO_FIND_IDS}`,
  BAD_DQ_ESCAPE: 'A backslash inside double quotes starts an escape. Use single quotes.',
  MISSING_CHAR: 'A closing quote, a comma, a colon or a space is missing here or just above. Add it.',
  MULTIPLE_DOCS: 'A second YAML document starts here. Remove the "---".',
  TAG_RESOLVE_FAILED: 'An unquoted ! starts a YAML tag. Remove it, or put the value in quotes.',
  RESOURCE_EXHAUSTION: TOO_BIG,
};

/** What comes along with text that is pasted from a web page or a chat. YAML would take most of it as part of a value. */
const PASTED: [sign: RegExp, message: string][] = [
  [/^```/m, 'This is the fence of a Markdown code block. Remove this line and the closing one.'],
  [/^[ -]*(?:[\w.-]+:)?[\u00a0\u3000]/m, 'This line has a no-break or wide space. Retype its spaces.'],
  [/^[^#"'\n]*[:,[-] *[“‘]/m, 'YAML does not read curly quotes. Retype them as straight ones.'],
];

export interface YamlFile {
  /** Every scalar outside a provider's `body` is the text that was typed, so no id is rounded, and a blank is `undefined`. */
  value: unknown;
  problems: Problem[];
  /** The line of a key or, if it is not there, of the nearest thing that should hold it. */
  placeOf(path: readonly PropertyKey[]): Place;
}

type Report = (offset: number | undefined, message: string, key?: string) => void;

/** `proseKeys` hold sentences, which an unquoted # must not cut short. */
export function parseYaml(file: string, text: string, proseKeys: readonly string[] = []): YamlFile {
  const lineCounter = new LineCounter();
  const document = parseDocument(text, {
    schema: 'failsafe',
    customTags: ['null'],
    merge: true,
    stringKeys: true,
    uniqueKeys: false,
    prettyErrors: false,
    lineCounter,
  });
  const lineAt = (offset = 0): number => lineCounter.linePos(offset).line;
  const problems: Problem[] = [];
  const report: Report = (offset, message, key) => problems.push({ file, line: lineAt(offset), key, message });

  // Later syntax errors are mostly echoes of the first.
  const error = document.errors[0] ?? document.warnings.find(({ code }) => code === 'TAG_RESOLVE_FAILED');
  for (const [sign, message] of PASTED) if (sign.test(text)) report(text.search(sign), message);
  if (error && problems.length === 0) report(error.pos[0], SYNTAX[error.code] ?? `This is not valid YAML. ${QUOTE_IT}`);
  const value = problems.length > 0 ? undefined : plainValueOf(document, text, proseKeys, report);
  if (problems.length === 0) restoreTypes(value, text);
  const placeOf = (path: readonly PropertyKey[]): Place => ({
    file,
    line: lineAt(offsetOf(document.contents, path)),
    key: keyOf(path),
  });
  return { value, problems, placeOf };
}

/** A provider's `body` is sent as JSON, so its numbers, flags and nulls have to stay what they are. */
function restoreTypes(value: unknown, text: string): void {
  const providersOf = (root: unknown): Record<string, unknown> =>
    isMapping(root) && isMapping(root.providers) ? root.providers : {};
  let typed: Record<string, unknown> | undefined;
  for (const [name, provider] of Object.entries(providersOf(value))) {
    if (!isMapping(provider) || provider.body === undefined) continue;
    typed ??= providersOf(parse(text, { merge: true, stringKeys: true, maxAliasCount: MAX_VALUES / 10 }));
    const twin = typed[name];
    if (isMapping(twin)) provider.body = twin.body;
  }
}

function plainValueOf(document: Document, text: string, proseKeys: readonly string[], report: Report): unknown {
  try {
    reportAmbiguities(document, text, proseKeys, report);
    return aliasesResolve(document, report) ? expand(document.toJS({ maxAliasCount: MAX_VALUES / 10 })) : undefined;
  } catch (error) {
    const overflowed = error instanceof RangeError || error instanceof ReferenceError;
    report(0, overflowed ? TOO_BIG : 'A "<<" merges something that has no keys. Point it at a section.');
    return undefined;
  }
}

/** `Sum up #incidents` is read as `Sum up`. A comment that is meant as one has a space after its #. */
const isCutAtHash = (value: unknown, text: string): boolean =>
  isScalar(value) && value.type === 'PLAIN' && /^[ \t]*#[\p{L}\d_]/u.test(text.slice(value.range?.[1]));

function reportAmbiguities(document: Document, text: string, proseKeys: readonly string[], report: Report): void {
  visit(document, {
    Map(_, map, ancestors) {
      const topKey = ancestors.find(isPair)?.key;
      const isSchedule = isScalar(topKey) && topKey.value === 'schedules';
      const seen = new Set<string>();
      for (const { key, value } of map.items) {
        if (!isScalar(key) || typeof key.value !== 'string') continue;
        const name = key.value;
        if (seen.has(name)) report(key.range?.[0], 'This key is given twice. Merge the two, or remove one.', name);
        seen.add(name);
        if (name === 'chat' && isScalar(value) && value.value === null && /^\w/.test(value.comment ?? '')) {
          report(key.range?.[0], `A # starts a comment. Write PLATFORM:CHAT_ID, not a name. ${HOW_TO_FIND_IDS}`, name);
        }
        if (((name === 'prompt' && isSchedule) || proseKeys.includes(name)) && isCutAtHash(value, text)) {
          report(
            key.range?.[0],
            `A # starts a comment, which cuts the ${name} short. Put the ${name} in quotes.`,
            name,
          );
        }
      }
    },
  });
}

function aliasesResolve(document: Document, report: Report): boolean {
  const anchors = new Set<string | undefined>();
  let aliases = 0;
  let resolve = true;
  visit(document, {
    Value: (_, node) => void anchors.add(node.anchor),
    Alias(_, { source, range }) {
      resolve = anchors.has(source) && ++aliases <= MAX_ALIASES;
      if (resolve) return undefined;
      report(range?.[0], anchors.has(source) ? `The file has over ${MAX_ALIASES} aliases. Use fewer.` : STAR);
      return visit.BREAK;
    },
  });
  return resolve;
}

/** Copies out what aliases share, within the limits, and turns blanks into `undefined` so that defaults apply. */
function expand(root: unknown): unknown {
  let values = 0;
  const copy = (value: unknown, depth: number): unknown => {
    if (++values > MAX_VALUES || depth > MAX_DEPTH) throw new RangeError(TOO_BIG);
    if (value === null) return undefined;
    if (typeof value !== 'object') return value;
    if (Array.isArray(value)) return value.map((item) => copy(item, depth + 1));
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, copy(item, depth + 1)]));
  };
  return copy(root, 0);
}

function offsetOf(node: unknown, [step, ...rest]: readonly PropertyKey[]): number | undefined {
  if (step === undefined) return undefined;
  const pair = isMap(node) ? node.items.findLast(({ key }) => isScalar(key) && key.value === step) : undefined;
  const item = isSeq(node) && typeof step === 'number' ? node.items[step] : undefined;
  // A single item may stand where a list belongs.
  if (!isSeq(node) && step === 0) return offsetOf(node, rest);
  const start = pair?.key ?? item;
  return offsetOf(pair?.value ?? item, rest) ?? (isNode(start) ? start.range?.[0] : undefined);
}

const keyOf = (path: readonly PropertyKey[]): string =>
  path.map((step, at) => (typeof step === 'number' ? `[${step}]` : `${at ? '.' : ''}${String(step)}`)).join('');
