import type { Json, JsonObject } from '../../core/json.js';

const MAX_DEPTH = 32;
const COMBINERS = ['oneOf', 'anyOf', 'allOf'];
const HOLD_SCHEMAS = [...COMBINERS, 'items', 'prefixItems', 'additionalProperties', 'not', 'if', 'then', 'else'];
const HOLD_NAMED_SCHEMAS = ['properties', 'patternProperties', '$defs', 'definitions'];
const REFUSED_AT_ROOT = [...COMBINERS, 'not', 'enum', 'const', '$ref'];

const isObject = (value: Json | undefined): value is JsonObject =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

const mapValues = (object: JsonObject, change: (value: Json, key: string) => Json): JsonObject =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value, key)]));

function modernizeNode({ $schema: _, $async: __, id: ___, ...node }: JsonObject): JsonObject {
  if (Array.isArray(node.items)) [node.prefixItems, node.items] = [node.items, node.additionalItems ?? {}];
  if (node.type === undefined) delete node.nullable;
  // OpenAI refuses an array that does not say what it holds.
  if (node.type === 'array') node.items ??= {};
  for (const [flag, bound] of [
    ['exclusiveMinimum', node.minimum],
    ['exclusiveMaximum', node.maximum],
  ] as const) {
    if (node[flag] === true && bound !== undefined) node[flag] = bound;
    else if (typeof node[flag] === 'boolean') delete node[flag];
  }
  return node;
}

/** Says the same in JSON Schema 2020-12, whichever draft the server wrote. */
export function modernize(schema: JsonObject, depth = 1): JsonObject {
  if (depth > MAX_DEPTH) throw new Error(`its schema is nested more than ${MAX_DEPTH} levels deep`);
  const inner = (value: Json): Json => (isObject(value) ? modernize(value, depth + 1) : value);
  return mapValues(modernizeNode(schema), (value, key) => {
    if (HOLD_SCHEMAS.includes(key)) return Array.isArray(value) ? value.map(inner) : inner(value);
    return HOLD_NAMED_SCHEMAS.includes(key) && isObject(value) ? mapValues(value, inner) : value;
  });
}

function followRef(root: JsonObject, node: Json): Json | undefined {
  if (!isObject(node) || typeof node.$ref !== 'string') return node;
  const path = node.$ref.split('/').slice(1);
  return path.reduce<Json | undefined>((at, key) => (isObject(at) ? at[key] : undefined), root);
}

/**
 * Providers want a plain object at the root. The properties of all branches are shown side by side, and the rule that
 * ties them together becomes a description.
 */
export function withPlainRoot(schema: JsonObject): JsonObject {
  const entries = Object.entries(schema);
  const rules = entries.filter(([key]) => REFUSED_AT_ROOT.includes(key));
  if (rules.length === 0) return { ...schema, type: 'object', properties: schema.properties ?? {} };

  const branches = [schema, ...COMBINERS.flatMap((key) => schema[key] ?? [])];
  const forms = new Map<string, Json[]>();
  for (const branch of new Set(branches.flatMap((each) => [each, followRef(schema, each)]))) {
    if (!isObject(branch) || !isObject(branch.properties)) continue;
    for (const [name, form] of Object.entries(branch.properties)) forms.set(name, [...(forms.get(name) ?? []), form]);
  }
  const rule = `The arguments must also fit: ${JSON.stringify(Object.fromEntries(rules))}`;
  return {
    ...Object.fromEntries(entries.filter(([key]) => !REFUSED_AT_ROOT.includes(key))),
    type: 'object',
    description: [schema.description, rule].filter(Boolean).join('\n'),
    properties: Object.fromEntries(
      [...forms].map(([name, anyOf]) => [name, anyOf.length > 1 ? { anyOf } : (anyOf[0] ?? {})]),
    ),
  };
}
