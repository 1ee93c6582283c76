import type { Config } from '../config/config.js';
import { VERIFIED_SOURCE } from '../knowledge/search.js';
import {
  commonGaps,
  type Figures,
  type Gap,
  mostCited,
  NO_FIGURES,
  reportFigures,
  type Selection,
} from '../store/console/report.js';
import type { Scope } from '../store/console/scope.js';
import { findAnswer } from '../store/knowledge/answers.js';
import type { Store } from '../store/store.js';
import { type PeriodRequest, periodOf, type Step } from './period.js';

export const DEFAULT_LISTED = 20;

export interface ReportRequest extends PeriodRequest {
  binding?: string;
  agent?: string;
  /** How many sources and questions are listed. */
  limit?: number;
}

export interface CitedDocument {
  source: string;
  document: string;
  /** Set for a verified answer, unless it has been retired. */
  question?: string;
  answers: number;
  votesDown: number;
}

export type BindingFigures = Figures & { binding: string };

/** What `agate report --json` prints, and what the console's page shows. */
export interface Report {
  since: string;
  until: string;
  timezone: string;
  by: Step;
  binding?: string;
  agent?: string;
  total: Figures;
  /** One for each chat, the busiest first. If a chat has several bindings, `parts` has those that had turns. */
  bindings: (BindingFigures & { parts?: BindingFigures[] })[];
  /** Oldest first, with the empty ones. */
  periods: (Figures & { since: string })[];
  mostCited: CitedDocument[];
  foundNothing: Gap[];
}

export const isVerified = ({ source }: CitedDocument): boolean => source === VERIFIED_SOURCE;

async function citedDocuments(store: Store, selection: Selection, limit: number): Promise<CitedDocument[]> {
  const documents: CitedDocument[] = [];
  for (const { cited, ...counts } of await mostCited(store, selection, limit)) {
    // Only the source of verified answers has a space in its name.
    const source = cited.startsWith(`${VERIFIED_SOURCE} `) ? VERIFIED_SOURCE : cited.slice(0, cited.indexOf(' '));
    const document = cited.slice(source.length + 1);
    const verified = source === VERIFIED_SOURCE ? await findAnswer(store, document) : undefined;
    documents.push({ source, document, question: verified?.question, ...counts });
  }
  return documents;
}

/** Reports on the turns in `scope`. Throws an `OperatorError` if the request names no period. */
export async function makeReport(
  { store, config }: { store: Store; config: Pick<Config, 'bindings' | 'timezone'> },
  scope: Scope,
  { binding, agent, limit = DEFAULT_LISTED, ...request }: ReportRequest,
): Promise<Report> {
  const { bindings, timezone } = config;
  const { since, until, by, from, before, steps } = periodOf(request, timezone);
  const selection = { scope, bindings, from, before, binding, agent };
  const starts = steps.map((step) => step.from);
  const [groups, cited, gaps] = await Promise.all([
    reportFigures(store, selection, starts),
    citedDocuments(store, selection, limit),
    commonGaps(store, selection, limit),
  ]);
  const byStep = new Map(groups.flatMap((each) => (each.binding === null ? [[each.step, each.figures]] : [])));
  const numbered = groups.filter(({ binding, part }) => part && part !== binding);
  function partsOf(chat: string): BindingFigures[] | undefined {
    const parts = numbered
      .flatMap(({ binding, part, figures }) => (binding === chat && part ? { binding: part, ...figures } : []))
      .sort((a, b) => a.binding.localeCompare(b.binding, 'en', { numeric: true }));
    return parts.length > 0 ? parts : undefined;
  }
  return {
    since,
    until,
    timezone,
    by,
    binding,
    agent,
    total: byStep.get(null) ?? NO_FIGURES,
    bindings: groups
      .flatMap(({ binding, part, figures }) =>
        binding && !part ? { binding, ...figures, parts: partsOf(binding) } : [],
      )
      .sort((a, b) => b.asked - a.asked || a.binding.localeCompare(b.binding)),
    periods: steps.map((step, at) => ({ since: step.since, ...(byStep.get(at) ?? NO_FIGURES) })),
    mostCited: cited,
    foundNothing: gaps,
  };
}
