import type { Config } from '../../../libs/config/config.js';
import { messageOf } from '../../../libs/core/errors.js';
import { type Finding, failed, ok, warning } from '../../../libs/core/finding.js';
import { REDIRECT_PATH } from '../../../libs/review/company/attempt.js';
import { configuredUrl } from '../../../libs/review/sign-in.js';

const SUBJECT = 'company sign-in';

/** Reads the provider's discovery document. Only a sign-in shows whether it takes the client's id and secret. */
export async function checkCompanySignIn(config: Config): Promise<Finding[]> {
  const { oidc } = config.console;
  if (!oidc) return [];
  const { discover } = await import('../../../libs/review/company/provider.js');
  const url = configuredUrl(config);
  return [
    await discover(oidc).then(
      () => ok(SUBJECT, `${oidc.issuer} answers as an OpenID provider.`),
      (error: unknown) => failed(SUBJECT, messageOf(error)),
    ),
    url
      ? ok(SUBJECT, `The redirect URI to register for ${oidc.clientId} is ${url}${REDIRECT_PATH}`)
      : warning(SUBJECT, 'console.port is 0, so the redirect URI changes at each start. Set console.url or a port.'),
  ];
}
