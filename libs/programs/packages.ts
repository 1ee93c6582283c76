import { OLDEST_POSTGRES } from './find.js';

/** One program, under the name that each package manager has for it. */
export interface Package {
  title: string;
  conda?: string;
  apt: string;
  brew?: string;
}

/** Homebrew has only versioned formulae of Postgres. */
const BREW_POSTGRES = 18;

/** Existing data needs the `major` version that made it. */
export const postgresPackage = (major?: number): Package =>
  major === undefined
    ? {
        title: `Postgres ${OLDEST_POSTGRES} or later`,
        conda: `postgresql>=${OLDEST_POSTGRES}`,
        apt: 'postgresql',
        brew: `postgresql@${BREW_POSTGRES}`,
      }
    : {
        title: `Postgres ${major}`,
        conda: `postgresql=${major}`,
        apt: `postgresql-${major}`,
        brew: `postgresql@${major}`,
      };

export const REDIS: Package = { title: 'Redis', conda: 'redis-server', apt: 'redis-server', brew: 'redis' };

export const BUBBLEWRAP: Package = { title: 'bubblewrap', conda: 'bubblewrap', apt: 'bubblewrap' };
