import { resolve } from 'node:path';
import { z } from 'zod';
import { loginIn, type Network, type ProxySetting } from '../core/network/route.js';
import { refuse } from './fields.js';
import { readTextFile } from './text-file.js';
import type { Variables } from './variables.js';

const CA_FILE = 'NODE_EXTRA_CA_CERTS';
const BAD_PROXY =
  'Write an HTTP proxy, such as http://proxy.example.com:3128 or http://user:password@proxy.example.com:3128. ' +
  'In the password, write # as %23, / as %2F, ? as %3F and % as %25.';

type Values = Record<string, string | undefined>;

/**
 * The input of `networkSchema`, with one spelling of each variable. The real environment wins over `.env`, and then
 * small letters win over capitals, as in curl.
 */
export function readNetworkVariables(variables: Variables): Values {
  const values: Values = { [CA_FILE]: variables.get(CA_FILE) };
  for (const name of ['HTTPS_PROXY', 'HTTP_PROXY', 'NO_PROXY']) {
    const set = [name.toLowerCase(), name].filter((spelling) => variables.get(spelling) !== undefined);
    const chosen = set.find((spelling) => variables.placeOf(spelling).line === undefined) ?? set[0] ?? name;
    values[chosen] = variables.get(chosen);
    for (const secret of set.flatMap((spelling) => loginIn(variables.get(spelling) ?? '')))
      variables.secrets.add(secret);
  }
  return values;
}

function parseProxy(written: string): string | undefined {
  const url = URL.parse(written.includes('://') ? written : `http://${written}`);
  if (!url || !['http:', 'https:'].includes(url.protocol)) return undefined;
  // A password with a bare /, ? or # ends the host early.
  if (`${url.pathname}${url.search}${url.hash}`.includes('@')) return undefined;
  try {
    decodeURIComponent(`${url.username}:${url.password}`);
  } catch {
    return undefined;
  }
  return new URL('/', url).href.slice(0, -1);
}

async function readAuthorities(file: string, context: z.RefinementCtx): Promise<Network['authorities']> {
  const read = await readTextFile(file);
  if (!('text' in read)) return refuse(context, `${file} ${read.problem}`, [CA_FILE]);
  if (/-----BEGIN [A-Z\d ]*CERTIFICATE-----/.test(read.text)) return { file, pem: read.text };
  return refuse(context, `${file} holds no certificate. Name a PEM file, with a line BEGIN CERTIFICATE.`, [CA_FILE]);
}

export const networkSchema = (cwd: string): z.ZodType<Network> =>
  z.record(z.string(), z.string().optional()).transform(async (values, context) => {
    const spellingOf = (name: string): string => (name in values ? name : name.toLowerCase());
    function proxy(variable: string): ProxySetting | undefined {
      const written = values[variable];
      if (written === undefined) return undefined;
      return { variable, url: parseProxy(written) ?? refuse(context, BAD_PROXY, [variable]) };
    }
    const file = values[CA_FILE];
    return {
      httpsProxy: proxy(spellingOf('HTTPS_PROXY')),
      httpProxy: proxy(spellingOf('HTTP_PROXY')),
      noProxy: values[spellingOf('NO_PROXY')]?.split(/[\s,;]+/).filter(Boolean) ?? [],
      authorities: file === undefined ? undefined : await readAuthorities(resolve(cwd, file), context),
    };
  });
