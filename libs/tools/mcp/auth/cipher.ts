import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from 'node:crypto';
import { link, readFile, rm, writeFile } from 'node:fs/promises';
import type { StateConfig } from '../../../config/config.js';
import { makeDataFolder, tokenKeyFile } from '../../../config/folders.js';
import { codeOf, OperatorError } from '../../../core/errors.js';
import { newId } from '../../../core/ids.js';

const ALGORITHM = 'aes-256-gcm';
const FORMAT = '1';
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

/** Encrypts what is stored of a sign-in. A text opens only with the `context` that it was sealed with. */
export interface Cipher {
  seal(text: string, context: string): Promise<string>;
  /** Rejects with an `OperatorError` that names the fix. */
  open(sealed: string, context: string): Promise<string>;
}

async function readKeyFile(file: string): Promise<string | undefined> {
  try {
    return (await readFile(file, 'utf8')).trim();
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return undefined;
    throw new OperatorError(`The key in ${file} cannot be read (${codeOf(error)}). Check its owner.`);
  }
}

/** A link appears whole or not at all, so of two processes that start together, both get the first one's key. */
async function createKeyFile(dataDir: string): Promise<void> {
  const file = tokenKeyFile(dataDir);
  const draft = `${file}.${newId()}`;
  try {
    await makeDataFolder(dataDir);
    await writeFile(draft, `${randomBytes(32).toString('hex')}\n`, { mode: 0o600, flush: true });
    await link(draft, file);
  } catch (error) {
    if (codeOf(error) === 'EEXIST') return;
    throw new OperatorError(`${file} cannot be written (${codeOf(error)}). Set AGATE_TOKEN_KEY instead.`);
  } finally {
    await rm(draft, { force: true }).catch(() => {});
  }
}

const keyFrom = (secret: string): Buffer => Buffer.from(hkdfSync('sha256', secret, '', 'agate tokens', 32));

/** The key is AGATE_TOKEN_KEY, or else a file in the data folder, which the first sign-in creates. */
export function cipherFor({ dataDir, tokenKey }: Pick<StateConfig, 'dataDir' | 'tokenKey'>): Cipher {
  const file = tokenKeyFile(dataDir);
  const secret = async (): Promise<string | undefined> => tokenKey ?? readKeyFile(file);
  const fix =
    'Give every process the key that it was stored with, as AGATE_TOKEN_KEY, or disconnect and sign in again.';

  return {
    async seal(text, context) {
      if ((await secret()) === undefined) await createKeyFile(dataDir);
      const found = await secret();
      if (!found) throw new OperatorError(`${file} is empty. Put the key back, or delete the file.`);
      const nonce = randomBytes(NONCE_BYTES);
      const cipher = createCipheriv(ALGORITHM, keyFrom(found), nonce).setAAD(Buffer.from(context));
      const data = Buffer.concat([cipher.update(text), cipher.final()]);
      return [FORMAT, ...[nonce, cipher.getAuthTag(), data].map((part) => part.toString('base64url'))].join('.');
    },

    async open(sealed, context) {
      const found = await secret();
      if (!found)
        throw new OperatorError(`Its key is missing: there is no AGATE_TOKEN_KEY, and none in ${file}. ${fix}`);
      const [, nonce = '', tag = '', data = ''] = sealed.split('.');
      try {
        const decipher = createDecipheriv(ALGORITHM, keyFrom(found), Buffer.from(nonce, 'base64url'), {
          authTagLength: TAG_BYTES,
        });
        decipher.setAAD(Buffer.from(context)).setAuthTag(Buffer.from(tag, 'base64url'));
        return Buffer.concat([decipher.update(data, 'base64url'), decipher.final()]).toString();
      } catch {
        throw new OperatorError(`The key in ${tokenKey ? 'AGATE_TOKEN_KEY' : file} does not open it. ${fix}`);
      }
    },
  };
}
