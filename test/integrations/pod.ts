// What a kubelet does with a rendered Deployment, as far as one machine can: its command, variables, volumes and user.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { mkdir, mkdtemp, readlink, rename, rm, symlink, writeFile } from 'node:fs/promises';
import { get } from 'node:http';
import { basename, dirname, join, resolve } from 'node:path';
import { findBubblewrap } from '../../libs/programs/find.js';
import { treeOf } from '../support/agate-process.js';

const ENTRYPOINT = JSON.parse(/^ENTRYPOINT (.*)/m.exec(readFileSync('Dockerfile', 'utf8'))[1]);

/** The image: this machine's programs, and the built Agate at /app. */
const IMAGE = [
  ...['/usr', '/bin', '/lib', '/lib64', '/etc'].flatMap((folder) => ['--ro-bind-try', folder, folder]),
  ...['--ro-bind', resolve('.'), '/app', '--proc', '/proc', '--dev', '/dev'],
  ...['--ro-bind', process.execPath, '/image/node', '--symlink', '/app/bin/agate.js', '/image/agate'],
];

let pods = 0;

/** Lays a ConfigMap out as a kubelet does: each version in a new folder, behind the link `..data`. */
async function project(folder, { data }, items = Object.keys(data).map((key) => ({ key, path: key }))) {
  const version = await mkdtemp(join(folder, '..version'));
  for (const { key, path } of items) {
    await mkdir(dirname(join(version, path)), { recursive: true });
    // Here a pod has no network of its own, so it listens on the loopback address that its /etc/hosts gives.
    await writeFile(join(version, path), data[key].replace('0.0.0.0', 'this-pod'));
  }
  const former = await readlink(join(folder, '..data')).catch(() => undefined);
  await symlink(basename(version), join(folder, '..next'));
  await rename(join(folder, '..next'), join(folder, '..data'));
  for (const name of new Set(items.map(({ path }) => path.split('/')[0]))) {
    if (!existsSync(join(folder, name))) await symlink(join('..data', name), join(folder, name));
  }
  if (former) await rm(join(folder, former), { recursive: true });
}

/** `cluster` has the `dir` that holds volumes, the `secrets` by name, and the folder of Postgres's `socket`. */
export async function startPod(cluster, { Deployment: deployments, ConfigMap: configMaps }, role) {
  const { spec } = deployments.find(({ metadata }) => metadata.name.endsWith(role)).spec.template;
  const [container] = spec.containers;
  const own = await mkdtemp(join(cluster.dir, `${role}-`));
  const folderOf = ({ name, persistentVolumeClaim: claim }) =>
    claim ? join(cluster.dir, claim.claimName) : join(own, name);

  const address = `127.0.1.${++pods + 1}`;
  await writeFile(join(own, 'hosts'), `127.0.0.1 localhost\n${address} this-pod\n`);
  const mounts = ['--ro-bind', join(own, 'hosts'), '/etc/hosts'];
  for (const { name, mountPath, readOnly } of container.volumeMounts) {
    const folder = folderOf(spec.volumes.find((volume) => volume.name === name));
    await mkdir(folder, { recursive: true });
    mounts.push(readOnly ? '--ro-bind' : '--bind', folder, mountPath);
  }
  async function update(maps) {
    for (const volume of spec.volumes.filter(({ configMap }) => configMap)) {
      const { name, items } = volume.configMap;
      const map = maps.find(({ metadata }) => metadata.name === name);
      await project(folderOf(volume), map, items);
    }
  }
  await update(configMaps);

  const { runAsUser, runAsGroup } = spec.securityContext;
  const options = [
    ...['--unshare-user', '--uid', String(runAsUser), '--gid', String(runAsGroup), '--cap-drop', 'ALL'],
    ...['--die-with-parent', ...IMAGE, ...mounts, '--ro-bind', cluster.socket, cluster.socket],
    ...(container.securityContext.readOnlyRootFilesystem ? ['--remount-ro', '/'] : []),
    ...['--chdir', container.workingDir],
  ];
  const env = Object.assign(
    { PATH: '/image:/usr/bin:/bin' },
    ...container.envFrom.map(({ secretRef }) => cluster.secrets[secretRef.name]),
    ...container.env.map(({ name, value }) => ({ [name]: value })),
  );
  const bwrap = await findBubblewrap();

  function run(command) {
    const child = spawn(bwrap, [...options, ...command], { env, stdio: ['ignore', 'pipe', 'pipe'] });
    let output = '';
    for (const stream of [child.stdout, child.stderr]) stream.on('data', (data) => (output += data));
    return { child, log: () => output, ended: once(child, 'close').then(([code]) => ({ code, output })) };
  }
  const main = run([...ENTRYPOINT, ...container.args]);
  const portOf = (name) => container.ports.find((port) => port.name === name).containerPort;
  const exec = (...command) => run(command).ended;

  /** A kubelet and a Service name the pod by its address, which the config does not know. */
  const request = (path, port = 'http', host = address) =>
    new Promise((resolve) => {
      get({ host: address, port: portOf(port), path, headers: { host }, agent: false }, (response) =>
        resolve(response.resume().statusCode),
      ).on('error', ({ code }) => resolve(code));
    });

  return {
    url: `http://${address}:${portOf('http')}`,
    log: main.log,
    exec,
    request,
    update,
    async probe(name) {
      if (main.child.exitCode !== null) throw new Error(`The ${role} has exited:\n${main.log()}`);
      return request(container[name].httpGet.path, container[name].httpGet.port);
    },
    /** Gives the exit code, which is null if the grace period ran out. */
    async delete() {
      const deadline = setTimeout(() => main.child.kill('SIGKILL'), spec.terminationGracePeriodSeconds * 1000);
      if (container.lifecycle) {
        const { code, output } = await exec(...container.lifecycle.preStop.exec.command);
        if (code !== 0) throw new Error(`preStop failed: ${output}`);
      }
      process.kill(treeOf(main.child.pid)[1], 'SIGTERM');
      const { code } = await main.ended;
      clearTimeout(deadline);
      return code;
    },
    async kill() {
      main.child.kill('SIGKILL');
      await main.ended;
    },
  };
}
