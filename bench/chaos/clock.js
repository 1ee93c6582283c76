/** Milliseconds on a clock that all processes of this machine share. */
export const now = () => Number(process.hrtime.bigint()) / 1e6;

const ORIGIN = now() - performance.now();

/** The stand-ins give their times by `performance.now()`. */
export const fromStandIn = (at) => ORIGIN + at;
