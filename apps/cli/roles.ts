/** The parts of Agate that one process runs. */
export interface Roles {
  gateway: boolean;
  worker: boolean;
}
