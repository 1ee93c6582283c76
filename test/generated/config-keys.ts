// What the zod schema says of each key of agate.yaml.
import { catalog } from '../../apps/cli/catalog.js';
import { fileSchema } from '../../libs/config/file-schema.js';
import { needsRestart } from '../../libs/config/reloading.js';
import { variablesOf } from '../../libs/config/variables.js';

/** A maximum from here up only catches slips, and is not worth a mention. */
const FAR_OFF = 100_000;

export const schema = fileSchema({}, '.', variablesOf({}, '.env', ''), catalog);

/** A schema and those that it wraps, outermost first. */
const layersOf = (outer) => [
  outer,
  ...[outer.def.innerType, outer.def.in, outer.def.out].filter(Boolean).flatMap(layersOf),
];

/** The keys below a schema that hold values, as pairs of a path such as `bindings[].chat` and its schema. */
function fieldsUnder(parent, path) {
  return layersOf(parent).flatMap(({ def }) => {
    if (def.element) return fieldsUnder(def.element, `${path}[]`);
    if (def.valueType) return fieldsUnder(def.valueType, `${path}.*`);
    return Object.entries(def.shape ?? {}).flatMap(([key, field]) => {
      const own = path ? `${path}.${key}` : key;
      const deeper = fieldsUnder(field, own);
      return deeper.length > 0 ? deeper : [[own, field]];
    });
  });
}

const code = (value) => `\`${value}\``;
const either = new Intl.ListFormat('en-GB', { type: 'disjunction' });

function keyOf([path, field]) {
  const layers = layersOf(field);
  const meta = Object.assign({}, ...layers.map((layer) => layer.meta()).reverse());
  const { description = '', enum: choices = [], maximum } = meta;
  // A default that is empty, or a list that depends on the folder, is left to the description.
  const value = layers.find(({ def }) => 'defaultValue' in def)?.def.defaultValue ?? '';
  const sentences = [
    description,
    choices.some((choice) => !description.includes(code(choice))) && `One of ${either.format(choices.map(code))}.`,
    maximum < FAR_OFF && `Up to ${maximum}.`,
    needsRestart(path) && 'A change needs a restart.',
  ];
  return {
    path,
    description,
    meaning: sentences.filter(Boolean).join(' '),
    isRequired: !field.safeParse(undefined).success,
    byDefault: value === '' || Array.isArray(value) ? undefined : code(value),
  };
}

export const configKeys = fieldsUnder(schema, '').map(keyOf);
