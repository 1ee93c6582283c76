import type { Cloud } from '../config/config.js';
import { messageOf, OperatorError } from '../core/errors.js';
import { networkVariables } from '../core/network/network.js';
import { ModelError } from './model.js';

// What the clouds have in common: SDKs that a default install lacks, and credentials that those SDKs find and refresh.

/** Loads an SDK that the operator installs. `packages` is what to give to npm. */
export async function installed<Sdk>(packages: string, loading: Promise<Sdk>): Promise<Sdk> {
  try {
    return await loading;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ERR_MODULE_NOT_FOUND') throw error;
    throw new OperatorError(
      `This provider needs an SDK that Agate does not come with. Run \`npm install ${packages}\` where Agate is ` +
        'installed, with --global if Agate was installed so.',
    );
  }
}

/** A cloud's SDK finds its credentials and its proxy in the environment, and knows nothing of `.env`. */
export function exportVariables({ variables }: Cloud): void {
  Object.assign(process.env, variables, networkVariables());
}

/** Gives a current token of Microsoft Entra ID each time that it is called. */
export async function entraTokens(scope: string): Promise<() => Promise<string>> {
  const identity = await installed('@azure/identity', import('@azure/identity'));
  return identity.getBearerTokenProvider(new identity.DefaultAzureCredential(), scope);
}

/** The names and words with which the three clouds' libraries say that they found no credentials, or were refused. */
const NOT_SIGNED_IN =
  /CredentialsProviderError|CredentialUnavailableError|Authentication(Required)?Error|default credentials|credential file|invalid_grant/;

/** The SDKs report a failure to sign in as a broken connection, for which a turn would wait in vain. */
export function signInFailure(error: unknown): ModelError | undefined {
  if (!(error instanceof Error)) return undefined;
  if (!NOT_SIGNED_IN.test(`${error.name} ${error.message}`)) return signInFailure(error.cause);
  return new ModelError('auth', `The cloud's credentials could not be used: ${messageOf(error)}`);
}
