// The chart, with a real Helm and no cluster.
import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { expect, onTestFinished } from 'vitest';
import { parse, parseAllDocuments } from 'yaml';
import { callsOnce, gate, MODEL_KEY, promptOf, test, toolResults } from '../support/bot.js';
import { freePort, startRedis } from '../support/redis.js';
import { startPod } from './pod.js';
import { pathOf } from './programs.js';

const CHART = 'deploy/helm';
const HOST = 'agate.example.com';
const guide = readFileSync('docs/kubernetes.md', 'utf8');
const inGuide = (opening) => guide.split(`\`\`\`${opening}\n`)[1].split('```')[0];
const GUIDE = { ...parse(inGuide('yaml values.yaml')), config: { agateYaml: inGuide('yaml') } };

async function helm(args, values) {
  const env = { KUBECONFIG: '/dev/null' };
  const running = promisify(execFile)(await pathOf('helm'), [...args, CHART, '--values', '-'], { env });
  running.child.stdin.end(JSON.stringify({ ...GUIDE, ...values }));
  return (await running).stdout;
}

/** The objects that the guide's values give with these over them, by kind. */
async function render(values = {}) {
  const kinds = {};
  for (const document of parseAllDocuments(await helm(['template', 'agate'], values))) {
    expect(document.errors).toEqual([]);
    const object = document.toJS();
    if (object) kinds[object.kind] = [...(kinds[object.kind] ?? []), object];
  }
  return kinds;
}

const podsOf = ({ Deployment }) => Deployment.map(({ spec }) => spec.template.spec);
const routesOf = ({ Ingress }) =>
  Ingress[0].spec.rules[0].http.paths.map(({ path, backend }) => `${path} ${backend.service.port.name}`);

const OWN_PARTS = {
  image: { repository: 'agate', tag: '7', pullSecrets: ['pull'] },
  secrets: { gateway: 'tokens', shared: 'state' },
  config: { existingConfigMap: 'mine', items: [{ key: 'bot', path: 'agate.yaml' }] },
  data: { existingClaim: 'files' },
  ingress: { host: HOST, console: false },
  worker: {
    sandbox: true,
    serviceAccountName: 'bedrock',
    env: { HTTPS_PROXY: 'http://proxy:3128' },
    tolerations: [{ key: 'sandbox', operator: 'Exists' }],
    volumes: [{ name: 'docs', persistentVolumeClaim: { claimName: 'docs' } }],
    volumeMounts: [{ name: 'docs', mountPath: '/docs' }],
  },
};

test.each([{}, OWN_PARTS])('helm lint finds nothing (%#)', async (values) => {
  expect(await helm(['lint', '--strict'], values)).toContain('0 chart(s) failed');
});

test("the chart's image is by default this version's", async () => {
  const { version } = JSON.parse(readFileSync('package.json', 'utf8'));
  expect(podsOf(await render())[0].containers[0].image).toBe(`${GUIDE.image.repository}:${version}`);
});

test('each budget and the Service select their own pods, and the Ingress keeps probes and metrics private', async () => {
  const kinds = await render();
  const selected = (selector) =>
    kinds.Deployment.filter(({ spec }) =>
      Object.entries(selector).every(([key, value]) => spec.template.metadata.labels[key] === value),
    ).map(({ metadata }) => metadata.name);
  for (const { metadata, spec } of [...kinds.Deployment, ...kinds.PodDisruptionBudget])
    expect(selected(spec.selector.matchLabels)).toEqual([metadata.name]);
  expect(selected(kinds.Service[0].spec.selector)).toEqual(['agate-gateway']);
  expect(routesOf(kinds)).toEqual(['/readyz closed', '/metrics closed', '/healthz closed', '/ http']);
  expect(kinds.Service[0].spec.ports.map(({ name }) => name)).toEqual(['http', 'closed']);
  expect(kinds.PersistentVolumeClaim[0].spec.accessModes).toEqual(['ReadWriteMany']);
});

test("an operator's own parts take the place of the chart's, and the sandbox loosens only workers", async () => {
  const kinds = await render(OWN_PARTS);
  expect(Object.keys(kinds).sort()).toEqual(['Deployment', 'Ingress', 'PodDisruptionBudget', 'Service']);
  expect(routesOf(kinds)).toEqual(['/hooks http']);
  const [gateway, worker] = podsOf(kinds);
  expect(worker).toMatchObject({ hostUsers: false, serviceAccountName: 'bedrock', tolerations: [{ key: 'sandbox' }] });
  expect(worker.volumes).toEqual([
    { name: 'config', configMap: { name: 'mine', items: OWN_PARTS.config.items } },
    { name: 'data', persistentVolumeClaim: { claimName: 'files' } },
    { name: 'tmp', emptyDir: {} },
    ...OWN_PARTS.worker.volumes,
  ]);
  expect(worker.containers[0].env).toContainEqual({ name: 'HTTPS_PROXY', value: 'http://proxy:3128' });
  expect(worker.containers[0].securityContext).toMatchObject({ procMount: 'Unmasked', readOnlyRootFilesystem: true });
  expect(JSON.stringify(gateway)).not.toMatch(/Unconfined|Unmasked|hostUsers|HTTPS_PROXY|bedrock/);
});

test('files arrive as they were written, and a change of their text replaces no pod', async () => {
  const agateYaml = `\ufeff${GUIDE.config.agateYaml}review: { reviewers: [1234567890123456789] }\n`.replaceAll(
    '\n',
    '\r\n',
  );
  const files = {
    'AGENT.md': '  {{ .Release.Name }}\n---\n"é" \\ 😀\t\n\n',
    'a/b.md': 'no',
    'a_b.md': '',
    'ü x/b.md': '1',
  };
  const kinds = await render({ config: { agateYaml, files } });
  const { items } = podsOf(kinds)[0].volumes[0].configMap;
  const { data } = kinds.ConfigMap[0];
  expect(Object.fromEntries(items.map(({ key, path }) => [path, data[key]]))).toEqual({
    'agate.yaml': agateYaml,
    ...files,
  });
  for (const key of Object.keys(data)) expect(key).toMatch(/^[\w.-]+$/);
  const changed = await render({ config: { ...GUIDE.config, files: { ...files, 'AGENT.md': 'Be brief.' } } });
  expect(changed.Deployment).toEqual(kinds.Deployment);
});

const withFiles = (files) => ({ config: { ...GUIDE.config, files } });

test.each([
  [
    { image: {}, secrets: {}, config: {} },
    /image.repository: Missing.*secrets.gateway: Missing.*secrets.worker: Missing.*secrets.shared: Missing.*config.agateYaml: Missing/s,
  ],
  [{ secrets: { gateway: 'all', worker: 'all', shared: 'state' } }, /One Secret is named twice/],
  [{ worker: { replica: 3 } }, /worker.*replica/s],
  [{ config: { agateYaml: { bindings: [] } } }, /agateYaml.*string/s],
  [{ config: { agateYaml: 'agate.yaml' } }, /must be the text of agate.yaml/],
  [{ config: { agateYaml: 'console:\n' } }, /console.host: Set it to 0.0.0.0.*console.url: Set it to https:/s],
  [{ port: 8080 }, /console.port: It differs from the chart's port, 8080/],
  [{ ingress: { host: 'other.example.com' } }, /console.url: Set it to https:..other.example.com/],
  [{ config: { ...GUIDE.config, existingConfigMap: 'mine' } }, /takes the place of config.agateYaml/],
  [withFiles({ '.env': 'A=1' }), /keeps no secret/],
  [withFiles({ '../AGENT.md': '' }), /as a plain path/],
  [withFiles({ 'big.md': 'x'.repeat(2 ** 20) }), /at most 1 MiB/],
])('a mistake in the values is named (%#)', async (values, message) => {
  await expect(render(values)).rejects.toMatchObject({ stderr: expect.stringMatching(message) });
});

test('the rendered pods answer, stand by, and stop with no answer lost', async ({ startBot }) => {
  const redis = await startRedis();
  onTestFinished(redis.stop);
  const s = await startBot('slack', {
    start: false,
    config: (chat) => ({
      agents: { default: { tools: { allow: ['write_file'] } } },
      webhooks: { alerts: { chat: chat.binding.chat, secretEnv: 'ALERTS_SECRET' } },
    }),
  });
  const { ANTHROPIC_API_KEY, ANTHROPIC_BASE_URL, DATABASE_URL, ...tokens } = s.env;
  const ALERTS_SECRET = 'a'.repeat(32);
  const cluster = {
    dir: s.dir,
    socket: new URL(DATABASE_URL).searchParams.get('host'),
    secrets: {
      [GUIDE.secrets.gateway]: tokens,
      [GUIDE.secrets.worker]: { ANTHROPIC_API_KEY, ANTHROPIC_BASE_URL },
      [GUIDE.secrets.shared]: { DATABASE_URL, REDIS_URL: redis.url, ALERTS_SECRET },
    },
  };
  const settings = JSON.parse(await s.read('agate.yaml'));
  const files = {
    'AGENT.md': 'Speak like a harbour pilot.',
    'skills/refunds/SKILL.md': '---\nname: refunds\ndescription: How to refund.\n---\nRefund within 30 days.',
    'skills/refunds/form.md': 'Form 7',
  };
  const port = await freePort();
  const release = () => {
    const agateYaml = JSON.stringify({ ...settings, console: { ...parse(GUIDE.config.agateYaml).console, port } });
    return render({ port, config: { agateYaml, files } });
  };
  async function start(role) {
    const pod = await startPod(cluster, await release(), role);
    onTestFinished(pod.kill);
    for (const probe of ['startupProbe', 'readinessProbe', 'livenessProbe'])
      await s.until(async () => (await pod.probe(probe)) === 200, `the ${role}'s ${probe}`);
    return { ...pod, upgrade: async () => pod.update((await release()).ConfigMap) };
  }
  /** Has the model make these calls in a thread, and gives their results. */
  async function resultsOf(place, ...calls) {
    const [asked, answers] = [s.asked('main').length, s.count(place, 'alldone')];
    const toolCalls = calls.map(([name, input]) => ({ name, input }));
    s.main = (_request, n) => (n === asked + 1 ? { toolCalls } : { text: 'alldone' });
    s.say(place, 'go on');
    await s.until(() => s.count(place, 'alldone') > answers);
    return JSON.stringify(toolResults(s.asked('main').at(-1)).slice(-calls.length));
  }

  const [gateway, worker] = await Promise.all([start('gateway'), start('worker')]);
  await s.until(s.server.connected);
  const standby = await start('gateway');
  expect(await (await fetch(`${standby.url}/readyz`)).json()).toEqual({ database: 'up', slack: 'standby' });

  const writable = 'id -u; for each in / /app /config /data /tmp; do test -w $each && echo $each; done';
  expect((await worker.exec('sh', '-c', writable)).output).toBe('1000\n/data\n/tmp\n');
  expect((await worker.exec('env')).output).not.toContain('SLACK_');
  expect((await gateway.exec('env')).output).not.toContain(MODEL_KEY);

  // The Service may pick the standby.
  expect(await standby.request('/sign-in')).toBe(421);
  expect(await standby.request('/assets/icon.svg', 'http', HOST)).toBe(200);
  expect((await standby.exec('agate', 'console')).output).toContain(`https://${HOST}/sign-in?token=`);
  const headers = { authorization: `Bearer ${ALERTS_SECRET}` };
  expect((await fetch(`${standby.url}/hooks/alerts`, { method: 'POST', headers, body: 'disk' })).status).toBe(202);
  await s.until(() => s.asked('main').some((request) => promptOf(request).includes('disk')));
  await s.settled();

  s.main = callsOnce(['write_file', { path: 'note.txt', content: 'high tide' }]);
  const place = s.open('hello');
  await s.sees(place, 'alldone');
  expect(s.asked('main').at(-1).system).toContain('harbour pilot');
  expect(await resultsOf(place, ['read_skill', { name: 'refunds', file: 'form.md' }])).toContain('Form 7');

  // A changed ConfigMap reaches the running pod, and takes away the folder from which its skills were read.
  files['AGENT.md'] = 'Speak like a lighthouse keeper.';
  await worker.upgrade();
  expect((await worker.exec('cat', 'AGENT.md')).output).toBe(files['AGENT.md']);
  expect(await resultsOf(place, ['read_skill', { name: 'refunds' }])).toContain('within 30 days');
  await Promise.all([gateway.upgrade(), standby.upgrade()]);
  expect(await standby.exec('agate', 'reload')).toMatchObject({
    code: 0,
    output: expect.stringContaining('3 processes'),
  });
  expect(await resultsOf(place, ['read_skill', { name: 'refunds', file: 'form.md' }])).toContain('Form 7');
  expect(s.asked('main').at(-1).system).toContain('lighthouse keeper');

  // The worker is deleted in a call that never ends, and the active gateway with it.
  const [stuck, calls] = [gate(), s.asked('main').length];
  onTestFinished(() => stuck.open());
  s.main = (_request, n) => (n === calls + 1 ? stuck.after({ text: 'late' }) : { text: 'carried on' });
  s.say(place, 'once more');
  await s.until(() => s.asked('main').length > calls);
  await start('worker');
  expect(await Promise.all([worker.delete(), gateway.delete()])).toEqual([0, 0]);
  await s.sees(place, 'carried on');
  await s.settled();
  expect(s.count(place, 'carried on')).toBe(1);
  expect(await resultsOf(place, ['read_file', { path: 'note.txt' }])).toContain('high tide');
  for (const pod of [gateway, worker]) expect(pod.log()).not.toMatch(/EROFS|EACCES|"level":(50|"error")/);
}, 240_000);
