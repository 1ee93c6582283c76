// The services that a config may name besides models and MCP servers. Each is called with the code that the bot uses.
import type { Config } from '../../../libs/config/config.js';
import { whyRequestFailed } from '../../../libs/core/errors.js';
import { type Finding, failed, ok, warning } from '../../../libs/core/finding.js';
import { explainBlocked } from '../../../libs/core/network/failures.js';
import { ToolFailure } from '../../../libs/tools/tool.js';
import { searchWeb } from '../../../libs/tools/web/web-search.js';

const SEARCH_TIMEOUT_MS = 20_000;

function explain(error: unknown, setting: string): string {
  const why = whyRequestFailed(error);
  return explainBlocked(error) ?? `The request failed (${why}). Check ${setting}, and that the server is running.`;
}

export async function checkSearch({ web: { search } }: Config): Promise<Finding[]> {
  if (!search) return [];
  if (search.engine === 'brave' && search.apiKey === undefined)
    return [warning('web search', 'It has no key, so no agent has web_search. Set BRAVE_API_KEY.')];
  try {
    await searchWeb(search, 'agate', AbortSignal.timeout(SEARCH_TIMEOUT_MS));
    return [ok('web search', `${search.engine} answers`)];
  } catch (error) {
    return [failed('web search', error instanceof ToolFailure ? error.message : explain(error, 'web.search.url'))];
  }
}

/** Agate works without its traces, so a collector that does not take them is only a warning. */
export async function checkTraces({ tracesUrl }: Config): Promise<Finding[]> {
  if (!tracesUrl) return [];
  const { sendEmptyBatch } = await import('../../console/traces.js');
  const error = await sendEmptyBatch(tracesUrl);
  return [
    error ? warning('traces', explain(error, 'OTEL_EXPORTER_OTLP_ENDPOINT')) : ok('traces', 'the collector takes them'),
  ];
}
