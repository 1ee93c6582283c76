/** The loop has a candidate, which goes on to be verified. */
export type DeliverableReason = 'natural' | 'forced_text' | 'actionable_partial';

export type LimitReason =
  | 'max_rounds'
  | 'time_budget_expired'
  | 'cost_budget_exceeded'
  | 'context_exhausted'
  | 'repeated_failure'
  | 'no_progress';

/** The turn ends with a fixed notice and no answer. */
export type StopReason =
  | LimitReason
  | 'user_cancelled'
  | 'input_blocked'
  | 'model_refusal'
  | 'provider_error'
  | 'billing_error'
  | 'internal_error';

export type TerminationReason = DeliverableReason | StopReason;
