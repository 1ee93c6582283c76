import { type Context, Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { admitDelivery, type Delivery } from '../../libs/admission/webhook/admit.js';
import { hasBearer, hasSignature, isSigned } from '../../libs/admission/webhook/authenticate.js';
import { readPayload } from '../../libs/admission/webhook/payload.js';
import { Refusal } from '../../libs/admission/webhook/refusal.js';
import { secretMissing } from '../../libs/config/webhooks-schema.js';
import { inOrder } from '../../libs/core/loops.js';
import type { Runtime } from '../../libs/sessions/runtime.js';

const MAX_BODY_MIB = 1;
/** Of the deliveries that wait in this process's memory to be stored. */
const MAX_UNSTORED_MIB = 64;
const WRONG_SECRET = 'Send the secret as a Bearer token, or sign with it as Standard Webhooks describes.';

const limitBody = bodyLimit({
  maxSize: MAX_BODY_MIB * 2 ** 20,
  onError() {
    throw new Refusal(413, `The body is over ${MAX_BODY_MIB} MiB.`);
  },
});

const nameIn = (c: Context): string => (c.req.param('name') ?? '').toLowerCase();

async function deliveryOf({ config }: Runtime, name: string, request: Request): Promise<Delivery & { bytes: number }> {
  const { method, headers } = request;
  const webhook = Object.hasOwn(config.webhooks, name) ? config.webhooks[name] : undefined;
  if (!webhook) throw new Refusal(404, 'No webhook has this name.');
  if (method !== 'POST') throw new Refusal(405, 'Send a POST.');
  const { secret } = webhook;
  if (!secret) throw new Refusal(503, "This process does not have the webhook's secret.", 60);

  const isBearer = hasBearer(secret, headers);
  if (!isBearer && !isSigned(headers)) throw new Refusal(401, WRONG_SECRET);
  const body = new Uint8Array(await request.arrayBuffer());
  if (!isBearer && !hasSignature(secret, headers, body)) throw new Refusal(401, WRONG_SECRET);
  // A signature covers `webhook-id` alone, so under any other key a captured delivery could be played again.
  const key = (isBearer && headers.get('idempotency-key')) || headers.get('webhook-id') || undefined;
  return { name, webhook, payload: readPayload(body, headers), key, bytes: body.length };
}

/** `POST /hooks/NAME`. The secret is all that lets a request in, so the guards of the pages do not apply. */
export function webhookRoutes(runtime: Runtime): Hono {
  const { config, log, redact, telemetry } = runtime;
  for (const [name, webhook] of Object.entries(config.webhooks)) {
    if (!webhook.secret) log.warn(`Webhook ${name}: ${secretMissing(webhook)}`);
  }
  // One at a time for each webhook, so that a storm leaves the database's other connections to people.
  const ordered = inOrder();
  let unstoredBytes = 0;

  return new Hono()
    .on('ALL', ['/:name', '/:name/'], limitBody, async (c) => {
      const { bytes, ...delivery } = await deliveryOf(runtime, nameIn(c), c.req.raw);
      if (unstoredBytes + bytes > MAX_UNSTORED_MIB * 2 ** 20)
        throw new Refusal(
          503,
          `Over ${MAX_UNSTORED_MIB} MiB of deliveries are waiting to be stored. Send it again.`,
          5,
        );
      unstoredBytes += bytes;
      // A failure is thrown outside the line, where it would be passed on to the deliveries behind it.
      const [outcome] = await ordered(delivery.name, () => Promise.allSettled([admitDelivery(runtime, delivery)]));
      unstoredBytes -= bytes;
      if (outcome.status === 'rejected') throw outcome.reason;
      return c.text('Accepted.', 202);
    })
    .onError((err, c) => {
      if (!(err instanceof Refusal)) log.error({ err, path: c.req.path }, 'A delivery could not be stored');
      const { status, message, retryAfterSeconds } =
        err instanceof Refusal ? err : new Refusal(503, 'The delivery could not be stored. Send it again.', 5);
      // Anyone can make up names, and each would be a time series.
      telemetry.refused(Object.hasOwn(config.webhooks, nameIn(c)) ? nameIn(c) : '', status);
      if (retryAfterSeconds) c.header('Retry-After', String(retryAfterSeconds));
      if (status === 401) c.header('WWW-Authenticate', 'Bearer');
      if (status === 405) c.header('Allow', 'POST');
      // What is left of the body is not read, so the connection cannot carry another request.
      if (status === 413) c.header('Connection', 'close');
      return c.text(redact(message), status);
    });
}
