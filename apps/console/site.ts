import { Hono } from 'hono';
import { html } from 'hono/html';
import { HTTPException } from 'hono/http-exception';
import { CALLBACK_PATH } from '../../libs/connections/terms.js';
import type { Runtime } from '../../libs/sessions/runtime.js';
import type { Gateway } from '../gateway/gateway.js';
import { assets } from './assets.js';
import { guards } from './guards.js';
import { accountPages } from './pages/account.js';
import { agentsPage } from './pages/agents.js';
import { auditPages } from './pages/audits.js';
import { companySignInPages } from './pages/company-sign-in.js';
import { configPage, type HashFiles } from './pages/config.js';
import { callbackPage } from './pages/connect.js';
import { judgesPage } from './pages/judges.js';
import { overviewPage } from './pages/overview.js';
import { reportPage } from './pages/report.js';
import { resendPage } from './pages/resend.js';
import { reviewPages } from './pages/reviews.js';
import { schedulePages } from './pages/schedules.js';
import { sessionPages } from './pages/sessions.js';
import { operatorOnly, signedIn, signInPages } from './pages/sign-in.js';
import { verifiedPages } from './pages/verified.js';
import { notice } from './views/layout.js';
import { notFound, type SignedIn, type Site } from './views/visit.js';

const HOME = html`<p><a href="/">Back to the overview</a></p>`;

export function createSite(runtime: Runtime, messengers: Gateway['health'], hashFiles: HashFiles): Site {
  const { config, log } = runtime;
  return new Hono<SignedIn>()
    .use(guards(config))
    .route('/assets', assets())
    .route('/', signInPages(runtime))
    .route('/', companySignInPages(runtime))
    .get(CALLBACK_PATH, callbackPage(runtime))
    .use(signedIn(runtime))
    .get('/', overviewPage(runtime, messengers, hashFiles))
    .route('/reviews', reviewPages(runtime))
    .post('/turns/:id{[0-9a-f]+}/resend', operatorOnly, resendPage(runtime))
    .get('/report', reportPage(runtime))
    .route('/sessions', sessionPages(runtime))
    .route('/verified', verifiedPages(runtime))
    .route('/schedules', schedulePages(runtime))
    .route('/account', accountPages(runtime))
    .get('/agents', operatorOnly, agentsPage(runtime))
    .get('/config', operatorOnly, configPage(runtime, hashFiles))
    .get('/judges', operatorOnly, judgesPage(config))
    .use('/audits/*', operatorOnly)
    .route('/', auditPages(config))
    .all('*', () => {
      throw notFound('page');
    })
    .onError((err, c) => {
      if (err instanceof HTTPException) {
        const why = err.message || 'The request came from another site. Behind a proxy, set console.url.';
        return c.html(notice('That did not work', html`<p>${why}</p>${HOME}`), err.status);
      }
      log.error({ err, path: c.req.path }, 'A console page failed');
      return c.html(notice('Something went wrong', html`<p>Agate's log has the cause.</p>${HOME}`), 500);
    });
}
