import { Ajv2020, type ErrorObject, type Options } from 'ajv/dist/2020.js';
import { z } from 'zod';
import { withinCpuTime } from '../../core/interrupt.js';
import type { JsonObject } from '../../core/json.js';
import { modernize, withPlainRoot } from './dialect.js';

const MAX_SCHEMA_CHARACTERS = 100_000;
/** A pattern that backtracks without end would stop every other session of this process. */
const CHECK_TIMEOUT_MS = 1000;
const SHOWN_ERRORS = 10;

export interface CompiledSchema {
  /** In a form that every provider accepts. It may allow more than `check` does. */
  shown: JsonObject;
  /** What is wrong with the arguments, if anything. They are never changed. */
  check(args: JsonObject): string | undefined;
}

/** Patterns written for other languages often hold escapes, such as `\_`, that Unicode mode refuses. */
function lenientRegExp(pattern: string, flags: string): RegExp {
  try {
    return new RegExp(pattern, flags);
  } catch {
    return new RegExp(pattern);
  }
}

const OPTIONS: Options = {
  strict: false,
  allErrors: true,
  ownProperties: true,
  validateFormats: false,
  logger: false,
  // Otherwise a definition is compiled again for each reference to it.
  inlineRefs: false,
  code: { optimize: false, regExp: Object.assign(lenientRegExp, { code: 'lenientRegExp' }) },
};
const grammar = new Ajv2020(OPTIONS);
const jsonObject = z.record(z.string(), z.json());

function describe({ instancePath, message, params }: ErrorObject): string {
  const detail = params.additionalProperty ?? params.allowedValues ?? params.allowedValue;
  return `arguments${instancePath} ${message}${detail === undefined ? '' : `: ${JSON.stringify(detail)}`}`;
}

/** Throws, with the reason, for a schema that a provider would refuse along with the whole request. */
export function compileSchema(listed: unknown): CompiledSchema {
  if (JSON.stringify(listed).length > MAX_SCHEMA_CHARACTERS) {
    throw new Error(`its schema is longer than ${MAX_SCHEMA_CHARACTERS} characters`);
  }
  const { data } = jsonObject.safeParse(listed);
  if (!data || ![data.type ?? 'object'].flat().includes('object')) throw new Error('its schema is not of an object');
  const schema = modernize(data);
  if (!grammar.validateSchema(schema)) throw new Error(grammar.errorsText(grammar.errors, { dataVar: 'schema' }));
  // An instance of its own, so that no `$id` is shared between tools and nothing is kept when the list changes.
  const validate = new Ajv2020({ ...OPTIONS, meta: false, validateSchema: false }).compile(schema);
  return {
    shown: withPlainRoot(schema),
    check(args) {
      try {
        if (withinCpuTime(CHECK_TIMEOUT_MS, () => validate(args)) === true) return undefined;
      } catch {
        return 'The arguments could not be checked in time. Send shorter or simpler ones.';
      }
      return (validate.errors ?? []).slice(0, SHOWN_ERRORS).map(describe).join('\n');
    },
  };
}
