// agate.schema.json, from the zod schema.
import { z } from 'zod';
import { configKeys, schema } from './config-keys.js';

const MEANINGS = new Map(
  configKeys.map(({ path, meaning, isRequired, byDefault }) => [
    path,
    [meaning, isRequired && 'Required.', byDefault && `Default: ${byDefault}.`].filter(Boolean).join(' '),
  ]),
);

const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value, key)]));

/** Adds what the loader allows before zod looks: a blank section, one item for a list, an id without quotes. */
function asTyped(node, path) {
  const description = MEANINGS.get(path);
  const under = (key) => (path ? `${path}.${key}` : key);
  if (node.type === 'array') {
    const items = asTyped(node.items, `${path}[]`);
    return { description, anyOf: [{ type: ['array', 'null'], items }, items] };
  }
  if (node.properties) {
    const required = node.required?.filter((key) => !['array', 'object'].includes(node.properties[key].type));
    const properties = mapValues(node.properties, (field, key) => asTyped(field, under(key)));
    const demands = required?.length > 0 && { required };
    return { description, type: ['object', 'null'], properties, ...demands, additionalProperties: false };
  }
  if (node.type === 'object') {
    const additionalProperties = asTyped(node.additionalProperties, under('*'));
    return { description, type: ['object', 'null'], additionalProperties };
  }
  if (node.enum) return { description, enum: node.enum };
  if (node.type === 'string') return { description, type: ['string', 'number', 'boolean'] };
  return { description, type: node.type, minimum: node.minimum, maximum: node.maximum };
}

export function configSchema() {
  const options = { io: 'input', unrepresentable: 'any', target: 'draft-7' };
  const root = z.toJSONSchema(schema, options);
  return { $schema: root.$schema, title: 'agate.yaml', ...asTyped(root, '') };
}
