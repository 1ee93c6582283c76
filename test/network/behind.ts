import { onTestFinished } from 'vitest';
import { useNetwork } from '../../libs/core/network/network.js';
import { startProxy } from '../fakes/proxy.js';

export const LOGIN = 'me:open/sesame';

/** Puts this process behind a proxy until the test ends. */
export async function behindProxy({ noProxy = [], ...options } = {}) {
  const proxy = await startProxy(options);
  const url = `http://me:open%2Fsesame@${proxy.host}`;
  onTestFinished(() => Promise.all([useNetwork({ noProxy: [] }), proxy.close()]));
  await useNetwork({
    httpsProxy: { variable: 'HTTPS_PROXY', url },
    httpProxy: { variable: 'HTTP_PROXY', url },
    noProxy,
  });
  return proxy;
}
