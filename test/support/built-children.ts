// Stands in for libs/core/package.ts, so that a child process runs from the build. From source, each takes seconds.
import { packageFile } from '../../libs/core/package.ts';

export { CODE_ROOT, packageFile, packageVersion } from '../../libs/core/package.ts';

export const childModule = (name) => ({ path: packageFile(`dist/${name}.js`), execArgv: [] });
