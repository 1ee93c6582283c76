// The process behind warm-agate.js. For each message it runs the built command's entry point anew, one at a time.
const ENTRY = new URL('../../dist/bin/agate.js', import.meta.url);
const exit = process.exit;
let runs = 0;

process.on('disconnect', () => exit());
process.on('message', async ({ cwd, env, args }) => {
  process.chdir(cwd);
  for (const name of Object.keys(process.env)) delete process.env[name];
  Object.assign(process.env, env);
  process.argv.splice(2, Number.POSITIVE_INFINITY, ...args);
  process.exitCode = undefined;

  const printed = { stdout: '', stderr: '' };
  for (const name of Object.keys(printed)) {
    process[name].removeAllListeners('error').write = (data, ...rest) => {
      printed[name] += data;
      if (typeof rest.at(-1) === 'function') process.nextTick(rest.at(-1));
      return true;
    };
  }
  // A command that exits early, as on a usage error, must not go on. Its entry point catches this, and exits again.
  let result;
  process.exit = (code) => {
    result ??= { code: code ?? process.exitCode ?? 0, ...printed };
    if (code !== undefined) throw new Error('The command has exited.');
    process.send(result);
  };
  await import(`${ENTRY}?run=${++runs}`);
});
