// agate.schema.json: the zod schema's keys and types, with the meanings that docs/configuration.md gives them.

import { readFileSync } from 'node:fs';
import { z } from 'zod';
import { catalog } from '../../apps/cli/catalog.js';
import { fileSchema } from '../../libs/config/file-schema.js';
import { variablesOf } from '../../libs/config/variables.js';

const plain = (cell) => cell.replace(/\[(.+?)\]\(.+?\)/g, '$1').replaceAll('\\|', '|');

function meanings() {
  const rows = readFileSync('docs/configuration.md', 'utf8').matchAll(/^\| (`.*?) \| (.*?) \| (.*) \|$/gm);
  return new Map(
    [...rows].flatMap(([, keys, usual, meaning]) => {
      const text = plain(`${meaning} ${usual === 'required' ? 'Required' : `Default: ${usual}`}.`);
      return [...keys.matchAll(/`(.+?)`/g)].map(([, key]) => [key, text]);
    }),
  );
}

const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value, key)]));

/** Adds what the loader allows before zod looks: a blank section, one item for a list, an id without quotes. */
function asTyped(node, path, described) {
  const description = described.get(path);
  const under = (key) => (path ? `${path}.${key}` : key);
  if (node.type === 'array') {
    const items = asTyped(node.items, `${path}[]`, described);
    return { description, anyOf: [{ type: ['array', 'null'], items }, items] };
  }
  if (node.properties) {
    const required = node.required?.filter((key) => !['array', 'object'].includes(node.properties[key].type));
    const properties = mapValues(node.properties, (field, key) => asTyped(field, under(key), described));
    const demands = required?.length > 0 && { required };
    return { description, type: ['object', 'null'], properties, ...demands, additionalProperties: false };
  }
  if (node.type === 'object') {
    const additionalProperties = asTyped(node.additionalProperties, under('*'), described);
    return { description, type: ['object', 'null'], additionalProperties };
  }
  if (node.enum) return { description, enum: node.enum };
  if (node.type === 'string') return { description, type: ['string', 'number', 'boolean'] };
  return { description, type: node.type, minimum: node.minimum, maximum: node.maximum };
}

export function configSchema() {
  const options = { io: 'input', unrepresentable: 'any', target: 'draft-7' };
  const root = z.toJSONSchema(fileSchema({}, '.', variablesOf({}, '.env', ''), catalog), options);
  return { $schema: root.$schema, title: 'agate.yaml', ...asTyped(root, '', meanings()) };
}
