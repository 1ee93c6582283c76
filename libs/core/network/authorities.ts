import { X509Certificate } from 'node:crypto';
import tls from 'node:tls';
import { OperatorError } from '../errors.js';
import type { Network } from './route.js';

type Authorities = NonNullable<Network['authorities']>;

/** Node has these from 22.19 and 24.5. */
interface DefaultAuthorities {
  getCACertificates(): string[];
  setDefaultCACertificates(certificates: string[]): void;
}

const canSetDefaults = (module: object): module is DefaultAuthorities => 'setDefaultCACertificates' in module;

function certificatesIn({ file, pem }: Authorities): string[] {
  const blocks = pem.match(/-----BEGIN [A-Z\d ]*CERTIFICATE-----[^-]*(-----END [A-Z\d ]+-----)?/g) ?? [];
  try {
    return blocks.map((block) => new X509Certificate(block).toString());
  } catch {
    throw new OperatorError(`NODE_EXTRA_CA_CERTS: A certificate in ${file} is damaged. Export it again, as PEM.`);
  }
}

/**
 * Does what Node does with NODE_EXTRA_CA_CERTS, which it reads only as it starts: each TLS connection that names no
 * authorities of its own trusts these too. Returns a function that undoes it.
 */
export function trustAuthorities(authorities: Authorities): () => void {
  const certificates = certificatesIn(authorities);
  const module: object = tls;
  if (canSetDefaults(module)) {
    const usual = module.getCACertificates();
    module.setDefaultCACertificates([...usual, ...certificates]);
    return () => module.setDefaultCACertificates(usual);
  }
  const { createSecureContext } = tls;
  tls.createSecureContext = (options) => {
    const secure = createSecureContext(options);
    if (!options?.ca) secure.context.addCACert(certificates.join('\n'));
    return secure;
  };
  return () => {
    tls.createSecureContext = createSecureContext;
  };
}
