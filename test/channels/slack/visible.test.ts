import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { flattenMessage } from '../../../libs/channels/slack/flatten.js';
import { toIncoming } from '../../../libs/channels/slack/incoming.js';
import { readable } from '../../../libs/channels/slack/readable.js';
import { Message } from '../../../libs/channels/slack/wire.js';

const names = { user: async (id) => `name-${id}`, channel: async (id) => `name-${id}` };
const parsed = (fields) => Message.parse({ ts: '1.000000', user: 'U1', ...fields });
const quoted = (fields) => readable(flattenMessage(parsed(fields)), names);
const asked = (fields) => toIncoming('C1', { message: parsed(fields) }, { bot: { team: 'T1', user: 'UBOT' }, names });

const plain = (text) => ({ type: 'plain_text', text });
const mrkdwn = (text) => ({ type: 'mrkdwn', text });
const raw = (text) => ({ type: 'raw_text', text });
const line = (text) => ({ type: 'rich_text_section', elements: [{ type: 'text', text }] });
const rich = (text) => ({ type: 'rich_text', elements: [line(text)] });
const section = (text) => ({ type: 'section', text: mrkdwn(text) });
const button = (text) => ({ type: 'button', text: plain(text), value: 'unseen' });
const option = (text) => ({ text: plain(text), value: 'unseen' });
const url = 'https://example.com';

/** By type: its fields, and how they read. */
const SAMPLES = {
  actions: [{ elements: [button('a'), button('b')] }, '[button: a] [button: b]'],
  alert: [{ text: mrkdwn('a'), level: 'error' }, 'error: a'],
  auth_provider: [
    { name: plain('a'), description: plain('b'), connected_identity: plain('c'), connected_context: plain('d') },
    'a\nb\nc\nd',
  ],
  card: [
    { title: mrkdwn('a'), subtitle: mrkdwn('b'), body: mrkdwn('c'), actions: [button('d')] },
    'a\nb\nc\n[button: d]',
  ],
  carousel: [{ elements: [{ type: 'card', title: mrkdwn('a') }] }, 'a'],
  container: [{ rich_text_title: rich('a'), subtitle: plain('b'), child_blocks: [section('c')] }, 'a\nb\nc'],
  context: [{ elements: [mrkdwn('a'), plain('<!here>')] }, 'a <!here>'],
  context_actions: [{ elements: [{ type: 'icon_button', text: plain('a') }] }, '[button: a]'],
  data_table: [
    { caption: 'a', rows: [[raw('b'), { type: 'action_cell', element: button('c') }]] },
    'a\n| b | [button: c] |',
  ],
  data_visualization: [
    { title: 'a', chart: { series: [{ name: 'b', data: [{ label: 'c', value: 0 }] }], axis_config: { y_label: 'd' } } },
    '[chart: a, d]\nb: c: 0',
  ],
  divider: [{}, ''],
  file: [{ external_id: 'a' }, '[file: a]'],
  header: [{ text: plain('a &amp; b') }, 'a & b'],
  image: [{ title: plain('a'), alt_text: 'b' }, '[image: a, b]'],
  input: [
    { label: plain('a'), hint: plain('c'), element: { type: 'plain_text_input', initial_value: 'b' } },
    'a\n[value: b]\nc',
  ],
  layout: [{ label: 'a', rows: [{ items: [{ block: section('b') }] }], fallback: [section('unseen')] }, 'a\nb'],
  markdown: [{ text: '<@U1> &amp;' }, '<@U1> &amp;'],
  plan: [{ title: 'a', tasks: [{ title: 'b' }] }, 'a\nb'],
  rich_text: [{ elements: [line('a'), line('b')] }, 'a\nb'],
  section: [{ text: mrkdwn('a'), fields: [mrkdwn('b')], accessory: button('c') }, 'a\nb\n[button: c]'],
  table: [{ rows: [[rich('a'), { type: 'raw_number', value: 0.5, text: '50%' }]] }, '| a | 50% |'],
  task_card: [
    { title: 'a', details: rich('b'), output: rich('c'), sources: [{ type: 'url', url }], status: 'error' },
    `a\nb\nc\n${url}\n[status: error]`,
  ],
  video: [
    { title: plain('a'), title_url: url, description: plain('b'), author_name: 'c' },
    `[video: a (${url}), b, c]`,
  ],
  call: [{ call: { v1: { name: 'a' } } }, '[call: a]'],
  not_invented_yet: [{ title: plain('a'), elements: [section('b')] }, 'a\nb'],

  button: [{ text: plain('a'), url, confirm: { text: plain('unseen') } }, `[button: a (${url})]`],
  icon_button: [{ text: plain('a') }, '[button: a]'],
  workflow_button: [{ text: plain('a') }, '[button: a]'],
  feedback_buttons: [{ positive_button: option('a'), negative_button: option('b') }, 'a\nb'],
  checkboxes: [{ options: [option('a'), option('b')], initial_options: [option('b')] }, '[input: a, b] [value: b]'],
  radio_buttons: [{ options: [{ ...option('a'), description: plain('b') }] }, '[input: a, b]'],
  overflow: [{ options: [option('a')] }, '[input: a]'],
  datepicker: [{ initial_date: '2026-01-02' }, '[value: 2026-01-02]'],
  timepicker: [{ initial_time: '10:30' }, '[value: 10:30]'],
  datetimepicker: [{ initial_date_time: 60 }, '[value: 1970-01-01T00:01:00.000Z]'],
  email_text_input: [{ placeholder: plain('a') }, '[input: a]'],
  url_text_input: [{ initial_value: url }, `[value: ${url}]`],
  plain_text_input: [{ initial_value: 'a' }, '[value: a]'],
  number_input: [{ initial_value: '7' }, '[value: 7]'],
  rich_text_input: [{ initial_value: rich('a') }, '[value: a]'],
  file_input: [{}, ''],
  static_select: [{ option_groups: [{ label: plain('a'), options: [option('b')] }] }, '[input: a, b]'],
  multi_static_select: [{ placeholder: plain('a'), options: [option('b')] }, '[input: a, b]'],
  external_select: [{ initial_option: option('a') }, '[value: a]'],
  multi_external_select: [{ initial_options: [option('a'), option('b')] }, '[value: a, b]'],
  users_select: [{ initial_user: 'U2' }, '[value: @name-U2]'],
  multi_users_select: [{ initial_users: ['U2'] }, '[value: @name-U2]'],
  channels_select: [{ initial_channel: 'C2' }, '[value: #name-C2]'],
  multi_channels_select: [{ initial_channels: ['C2'] }, '[value: #name-C2]'],
  conversations_select: [{ initial_conversation: 'C2' }, '[value: #name-C2]'],
  multi_conversations_select: [{ initial_conversations: ['C2'] }, '[value: #name-C2]'],

  rich_text_section: [line('a < b'), 'a < b'],
  rich_text_quote: [{ elements: line('a\nb').elements }, '> a\n> b'],
  rich_text_preformatted: [{ elements: line('a').elements }, '```\na\n```'],
  rich_text_list: [{ style: 'ordered', indent: 1, offset: 2, elements: [line('a'), line('b')] }, '  3. a\n  4. b'],
  text: [{ text: 'a', style: { strike: true, code: true } }, '~`a`~'],
  link: [{ text: 'a', url }, `a (${url})`],
  url: [{ text: 'a', url }, `a (${url})`],
  attachment_mention: [{ url }, url],
  work_object_mention: [{ text: 'a', url }, `a (${url})`],
  workflow_mention: [{ text: 'a' }, 'a'],
  message_mention: [{ channel_id: 'C2' }, '[message: #name-C2]'],
  canvas_message_unfurl: [{ root_message_channel: 'C2' }, '[message: #name-C2]'],
  canvas: [{ file_id: 'F1', label: 'a' }, 'a'],
  canvas_user_mention: [{ user_id: 'U2' }, '@name-U2'],
  user: [{ user_id: 'U2' }, '@name-U2'],
  channel: [{ channel_id: 'C2' }, '#name-C2'],
  usergroup: [{ usergroup_id: 'S1' }, '@S1'],
  team: [{ team_id: 'T2' }, '@T2'],
  broadcast: [{ range: 'here' }, '@here'],
  color: [{ value: '#ff0000' }, '#ff0000'],
  date: [{ timestamp: 60 }, '1970-01-01T00:01:00.000Z'],
  emoji: [{ name: 'fire' }, ':fire:'],
};

describe('blocks and elements', () => {
  test.each(Object.entries(SAMPLES))('%s', async (type, [fields, text]) => {
    expect(await quoted({ blocks: [{ ...fields, type }] })).toBe(text);
  });

  test('a pie chart', async () => {
    const chart = {
      type: 'pie',
      segments: [
        { label: 'b', value: 1 },
        { label: 'c', value: 2 },
      ],
    };
    expect(await quoted({ blocks: [{ type: 'data_visualization', title: 'a', chart }] })).toBe(
      '[chart: a]\nb: 1, c: 2',
    );
  });

  test("every type that Slack's SDK declares is among those", () => {
    const declared = ['blocks', 'block-elements']
      .map((name) => readFileSync(`node_modules/@slack/types/dist/block-kit/${name}.d.ts`, 'utf8'))
      .flatMap((source) => [...source.matchAll(/^ +type: '(\w+)';/gm)].map(([, type]) => type));
    expect(declared.length).toBeGreaterThan(60);
    expect(declared.filter((type) => !(type in SAMPLES))).toEqual(['pie', 'bar', 'area', 'line']);
  });
});

describe('attachments', () => {
  const alert = {
    fallback: 'unseen',
    pretext: 'Firing',
    author_name: 'Monitor',
    title: 'Disk full',
    title_link: `${url}?a=1&b=2`,
    text: 'on *db1*',
    fields: [{ title: 'Free', value: '2%' }, null, { title: 'Errors', value: 0 }],
    actions: [
      { text: 'Silence', url },
      { text: 'Assign', options: [{ text: 'ops' }] },
    ],
    footer: 'prod',
    ts: 60,
  };
  const ALERT = [
    `Firing\nMonitor\nDisk full (${url}?a=1&b=2)\non *db1*\nFree: 2%\nErrors: 0`,
    `[button: Silence (${url})]\n[input: Assign, ops]\nprod 1970-01-01T00:01:00.000Z`,
  ].join('\n');

  test('all of an alert is read in history, in a question, and in a shared message', async () => {
    expect(await quoted({ attachments: [alert] })).toBe(ALERT);
    expect((await asked({ text: 'why', attachments: [alert] })).text).toBe(`why\n\n${ALERT}`);
    const { quote } = await asked({ attachments: [{ is_share: true, author_name: 'bob', attachments: [alert] }] });
    expect(quote).toEqual({ author: 'bob', text: ALERT });
  });

  test("a link's preview is quoted, and is never the asker's own words", async () => {
    const attachments = [
      { from_url: url, service_name: 'Example', title: 'A page' },
      { is_share: true, from_url: url, author_name: 'bob', text: 'look' },
    ];
    expect(await asked({ text: 'why', attachments })).toMatchObject({
      text: 'why',
      quote: { author: 'bob, a link preview', text: 'bob:\nlook\n\na link preview:\nExample\nA page' },
    });
  });

  test("a list's record is read", async () => {
    const record = { fields: [{ text: 'Fix it' }, { text: 'Open' }] };
    expect(await quoted({ attachments: [{ list: { title: 'Bugs' }, list_record: { record } }] })).toBe(
      'Bugs\nFix it, Open',
    );
  });
});

describe('files and huddles', () => {
  test.each([
    [
      { files: [{ id: 'F1', name: 'a.png', title: 'Q3 <sales>', alt_txt: 'a chart' }] },
      '[file: a.png, Q3 <sales>, a chart]',
    ],
    [{ files: [{ id: 'F1', name: 'Plan', title: 'Plan', filetype: 'quip' }] }, '[canvas: Plan]'],
    [{ files: [{ id: 'F1', name: 'log.txt', title: null, preview: 'line 1' }] }, '[file: log.txt]\nline 1'],
    [
      { files: [{ id: 'F1', name: 'mail', subject: 'Hi', from: [{ original: 'Al' }], preview_plain_text: 'Dear' }] },
      '[file: mail]\nAl\nHi\nDear',
    ],
    [{ subtype: 'huddle_thread', room: { name: 'Standup' } }, '[huddle: Standup]'],
    [{ subtype: 'huddle_thread', room: { name: '' } }, '[huddle]'],
  ])('%j', async (fields, text) => {
    expect(await quoted(fields)).toBe(text);
  });

  test("a question has a file's title only where that says more than its name", async () => {
    const files = [
      { id: 'F1', name: 'a.png', title: 'Q3 sales' },
      { id: 'F2', name: 'report.pdf', title: 'report' },
      { id: 'F3', name: 'clip.m4a', title: 'Audio clip', subtype: 'slack_audio' },
    ];
    expect((await asked({ text: 'why', files })).text).toBe('why\n\n[file caption: Q3 sales]');
  });
});

describe('bounds', () => {
  const nested = (levels) =>
    Array.from({ length: levels }).reduce((inner) => ({ type: 'container', child_blocks: [inner] }), mrkdwn('deep'));

  test('nesting', async () => {
    expect(await quoted({ blocks: [nested(16)] })).toBe('deep');
    expect(await quoted({ blocks: [nested(17), nested(50_000), section('kept')] })).toBe('kept');
  });

  test('lists and characters', async () => {
    expect((await quoted({ blocks: Array(1001).fill(section('a')) })).split('\n')).toHaveLength(1000);
    expect(await quoted({ text: 'a'.repeat(100_007) })).toMatch(/^a{100000}… \[7 more characters\]$/);
  });

  test('no value in any field loses the message', async () => {
    const keys = [...new Set(Object.values(SAMPLES).flatMap(([fields]) => Object.keys(fields)))];
    const odd = fc.tuple(
      fc.constantFrom(...Object.keys(SAMPLES)),
      fc.dictionary(fc.constantFrom(...keys), fc.jsonValue()),
    );
    const property = fc.asyncProperty(odd, async ([type, fields]) => {
      const message = { blocks: [{ ...fields, type }], attachments: [fields, { text: 'kept' }], files: [fields] };
      expect(await quoted(message)).toContain('kept');
    });
    await fc.assert(property, { seed: 1, numRuns: 200 });
  });
});

test.each([
  ['<@U2> can you look', true],
  [' <@U2|bob>: can you look', true],
  ['<!subteam^S1|@ops> can you look', true],
  ['<!here> lunch', true],
  ['<@U2> ask <@UBOT>', undefined],
  ['what did <@U2> mean', undefined],
  ['<@U1> is my name', undefined],
  ['<#C2> is where', undefined],
])('whether %j addresses others: %s', async (text, expected) => {
  expect((await asked({ text })).addressesOthers).toBe(expected);
});
