export const START = new Date('2030-01-01T10:00:00Z');
export const at = (seconds) => new Date(START.getTime() + seconds * 1000);

export const CONFIG = {
  models: { fallbacks: [] },
  providers: { anthropic: { apiKeyEnv: 'ANTHROPIC_API_KEY' } },
};

/** An outage of the main model, last seen `seconds` after it began. */
export const outage = (seconds, fields = {}) => ({
  id: 'one',
  component: 'model',
  name: 'anthropic/main',
  cause: 'unavailable',
  since: START,
  seenAt: at(seconds),
  told: 'nothing',
  ...fields,
});
