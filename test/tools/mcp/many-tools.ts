const VERBS = ['create', 'get', 'list', 'update', 'delete', 'search'];
const OWNERS = ['project', 'repository', 'team', 'incident', 'invoice'];
const THINGS = 'comment label webhook member attachment milestone deployment review secret policy'.split(' ');

/** Tools of the size that hosted servers list, about 1,000 bytes each. The first 300 names have no number. */
export const manyTools = (count) =>
  Array.from({ length: count }, (_, n) => {
    const [verb, owner, thing] = [VERBS[n % 6], OWNERS[Math.floor(n / 6) % 5], THINGS[Math.floor(n / 30) % 10]];
    const field = (what) => ({ type: 'string', description: `The ${what} of the ${thing}, as the ${owner} shows it.` });
    return {
      name: `${verb}_${owner}_${thing}${n < 300 ? '' : `_v${Math.floor(n / 300)}`}`,
      description: `Use this to ${verb} a ${thing} of a ${owner}. ${'It needs access, and gives the result as JSON. '.repeat(6)}`,
      inputSchema: {
        type: 'object',
        properties: Object.fromEntries(['id', 'title', 'body', 'state', 'author'].map((name) => [name, field(name)])),
        required: ['id'],
      },
    };
  });
