import type { Json, JsonObject } from '../core/json.js';
import { isObject } from './arguments.js';

/** References are written out in full, so a small schema could otherwise grow without bound. */
const MAX_REFERENCES = 200;
const SHAPE = ['type', 'description', 'properties', 'required', 'items', 'anyOf', 'oneOf', 'allOf'];
/** These tell a model nothing that it needs. */
const UNSAID = /^(\$.*|definitions|title)$/;

const objects = (json: Json | undefined): JsonObject[] => (Array.isArray(json) ? json.filter(isObject) : []);
const isNull = ({ type }: JsonObject): boolean => type === 'null';

const merged = (first: JsonObject, second: JsonObject): JsonObject => ({
  ...first,
  ...second,
  properties: {
    ...(isObject(first.properties) && first.properties),
    ...(isObject(second.properties) && second.properties),
  },
  required: [first.required ?? [], second.required ?? []].flat(),
});

function pointedAt(root: JsonObject, reference: string): JsonObject {
  const path = reference.split('/').slice(1);
  const found = path.reduce<Json | undefined>((at, key) => (isObject(at) ? at[key] : undefined), root);
  return isObject(found) ? found : {};
}

/** The node's description, followed by the rules that its plain form has no keyword for. */
function describe(node: JsonObject, kept: JsonObject): JsonObject {
  const rules = Object.entries(node).filter(
    ([key, value]) =>
      !(SHAPE.includes(key) || key in kept || UNSAID.test(key) || (key === 'additionalProperties' && value === false)),
  );
  const note = rules.length > 0 && JSON.stringify(Object.fromEntries(rules));
  const description = [node.description, note].filter((text) => text && typeof text === 'string').join(' ');
  return description ? { description } : {};
}

/**
 * Rewrites a tool's schema with only the keywords that every provider knows. Other rules move into the descriptions, and
 * a call's arguments are still checked against the whole schema.
 */
export function plainSchema(root: JsonObject): JsonObject {
  let references = 0;

  function plain(given: Json | undefined, within: readonly string[]): JsonObject {
    if (!isObject(given)) return {};
    const { $ref, allOf, anyOf, oneOf, ...node } = given;
    if (typeof $ref === 'string') {
      const { $ref: _, ...beside } = given;
      const target = pointedAt(root, $ref);
      const isCut = within.includes($ref) || ++references > MAX_REFERENCES;
      return plain({ ...(isCut ? { type: target.type ?? 'object' } : target), ...beside }, [...within, $ref]);
    }
    const branches = objects(anyOf ?? oneOf).filter((branch) => !isNull(branch));
    const [only, ...others] = branches;
    const parts = [...objects(allOf), ...(only && others.length === 0 ? [only] : [])];
    if (parts.length === 1 && !node.properties) return plain({ ...parts[0], ...node }, within);
    if (parts.length > 0) return plainNode([...parts.map((part) => plain(part, within)), node].reduce(merged), within);
    if (only && !node.properties) return { ...describe(node, {}), anyOf: branches.map((each) => plain(each, within)) };
    return plainNode(only ? { ...node, alternatives: branches } : node, within);
  }

  function plainNode(node: JsonObject, within: readonly string[]): JsonObject {
    const types = [node.type ?? []].flat().filter((type) => type !== 'null');
    if (types.length > 1) return plain({ anyOf: types.map((type) => ({ ...node, type })) }, within);
    const values = typeof node.const === 'string' ? [node.const] : node.enum;
    const isChoice = Array.isArray(values) && values.every((value) => value && typeof value === 'string');
    const properties = Object.entries(isObject(node.properties) ? node.properties : {});
    const type = types[0] ?? (isChoice ? 'string' : properties.length > 0 ? 'object' : undefined);
    const required = properties.map(([name]) => name).filter((name) => [node.required].flat().includes(name));
    const kept: JsonObject = {
      ...(type && { type }),
      ...(isChoice && { enum: values }),
      ...(type === 'array' && { items: plain(node.items, within) }),
      ...(type === 'object' && {
        properties: Object.fromEntries(properties.map(([name, form]) => [name, plain(form, within)])),
      }),
      ...(required.length > 0 && { required }),
    };
    const { const: _, ...withoutConst } = node;
    return { ...kept, ...describe(isChoice ? withoutConst : node, kept) };
  }

  return plain(root, ['#']);
}
