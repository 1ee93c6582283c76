import { expect, test } from 'vitest';
import { compoundFile } from './compound-file.js';
import { read } from './files.js';

const eml = (...lines) =>
  Buffer.from(['From: Billing <billing@example.org>', 'MIME-Version: 1.0', ...lines].join('\r\n'), 'latin1');
const unicode = (text) => Buffer.from(text, 'utf16le');

test('headers and text are decoded from their character sets', async () => {
  const file = eml(
    'To: a@example.org, Team: b@example.org;',
    'Date: Thu, 29 Feb 2024 09:00:00 +0545',
    'Subject: =?ISO-2022-JP?B?GyRCQEE1YT1xGyhC?=',
    'Content-Type: text/plain; charset=windows-1252',
    '',
    'M\xfcller: 5 \x80',
  );
  expect(await read(file)).toBe(
    'From: Billing <billing@example.org>\nTo: a@example.org, b@example.org\nDate: Thu, 29 Feb 2024 09:00:00 +0545\nSubject: 請求書\n\nMüller: 5 €',
  );
});

test('a mail that has only HTML gives its text, with its cells apart', async () => {
  const text = await read(
    eml('Content-Type: text/html', '', '<style>p{}</style><h1>Due</h1><table><tr><td>12</td><td>34</td></tr></table>'),
  );
  expect(text).toMatch(/\n\nDue\s+12 \| 34/);
  expect(text).not.toContain('p{}');
});

test('attachments are named, and an attached message is read', async () => {
  const text = await read(
    eml(
      'Content-Type: multipart/mixed; boundary=b',
      '',
      '--b\r\n\r\nSee below.',
      "--b\r\nContent-Type: application/pdf\r\nContent-Disposition: attachment; filename*=UTF-8''M%C3%A4rz.pdf\r\nContent-Transfer-Encoding: base64\r\n\r\nJVBERg==",
      '--b\r\nContent-Type: message/rfc822\r\n\r\nSubject: Earlier\r\n\r\nThe first mail.',
      '--b--',
    ),
  );
  expect(text).toContain('Attachments: März.pdf (4 bytes)');
  expect(text).toContain('See below.\n\n## Attached message\n\nSubject: Earlier\n\nThe first mail.');
});

test('an encrypted mail is refused as that', async () => {
  await expect(
    read(eml('Content-Type: application/pkcs7-mime; smime-type=enveloped-data', '', 'AAAA')),
  ).rejects.toThrow('encrypted');
});

test("Outlook's own format gives its headers, its attachments' names and its text", async () => {
  const file = compoundFile({
    '__properties_version1.0': Buffer.alloc(32),
    '__substg1.0_0037001F': unicode('Grüße'),
    '__substg1.0_0C1A001F': unicode('Billing'),
    '__substg1.0_1000001F': unicode('Paid.\r\nThanks.'),
    '__recip_version1.0_#00000000': { '__substg1.0_39FE001F': unicode('a@example.org') },
    '__attach_version1.0_#00000000': {
      '__substg1.0_3707001F': unicode('old.doc'),
      '__substg1.0_37010102': unicode('WordDocument\0'),
    },
  });
  expect(await read(file)).toBe(
    'From: Billing\nTo: a@example.org\nSubject: Grüße\nAttachments: old.doc (26 bytes)\n\nPaid.\nThanks.',
  );
});

test('an Outlook message that is not in Unicode is read in the code page that it names', async () => {
  const codePage1251 = Buffer.from('0300fd3f06000000e304000000000000', 'hex');
  const file = compoundFile({
    '__properties_version1.0': Buffer.concat([Buffer.alloc(32), codePage1251]),
    '__substg1.0_1000001E': Buffer.from('cff0e8e2e5f2', 'hex'),
  });
  expect(await read(file)).toBe('Привет');
});

test('plain text that only points to the HTML does not hide it', async () => {
  const parts = [
    '--b\r\n\r\nSee HTML.',
    '--b\r\nContent-Type: text/html\r\n\r\n<p>Your invoice of 120 is due on Friday.</p>',
    '--b--',
  ];
  expect(await read(eml('Content-Type: multipart/alternative; boundary=b', '', ...parts))).toContain('due on Friday');
});

test('a mail that names no character set keeps its Western letters', async () => {
  const body =
    'Sehr geehrter Herr M\xfcller, die Lieferung f\xfcr K\xf6ln ist versp\xe4tet. Mit freundlichen Gr\xfc\xdfen';
  expect(await read(eml('', body))).toContain('Herr Müller, die Lieferung für Köln');
});
