import { html } from 'hono/html';
import { blocksOf } from '../../../libs/channels/formatter/format.js';
import { type Block, lead } from '../../../libs/channels/markdown/blocks.js';
import { type Span, showsUrl } from '../../../libs/channels/markdown/spans.js';
import { mapYielding } from '../../../libs/core/yielding.js';
import { exactly, legibly } from '../../../libs/review/dossier.js';
import type { Html } from './format.js';

/** A link shows where it leads, since its label may say anything. */
function linked(span: Span): Html {
  const label = legibly(span.text);
  if (!span.url) return html`${label}`;
  const link = html`<a href="${span.url}" target="_blank" rel="noreferrer" dir="ltr" data-guarded>${exactly(span.url)}</a>`;
  return showsUrl(span) ? link : html`${label} (${link})`;
}

function styled(span: Span): Html {
  let inner = linked(span);
  if (span.code) inner = html`<code>${inner}</code>`;
  if (span.strike) inner = html`<s>${inner}</s>`;
  if (span.italic) inner = html`<em>${inner}</em>`;
  return span.bold ? html`<strong>${inner}</strong>` : inner;
}

function blockView(block: Block): Html {
  const classes = `prose ${block.quoted ? 'quoted' : ''} ${block.tight ? 'tight' : ''}`;
  return block.kind === 'code'
    ? html`<div class="${classes} code" dir="ltr">${legibly(block.text)}</div>`
    : html`<p class="${classes}" dir="auto">${lead(block)}${block.spans.map(styled)}</p>`;
}

/**
 * An answer as its asker would see it, from the blocks that every messenger is given, and then its Markdown. Hidden
 * characters are spelt out before parsing, which would drop some.
 */
export async function answerView(markdown: string): Promise<Awaited<Html>> {
  const blocks = await mapYielding(await blocksOf(legibly(markdown.replaceAll('\r\n', '\n'))), blockView);
  return html`
    <div class="answer central">${blocks}</div>
    <details class="source"><summary class="muted">Markdown</summary><div class="prose code" dir="auto">${legibly(markdown)}</div></details>`;
}
