import { type Command, Option } from 'commander';
import { type Finding, isFailure } from '../../../libs/core/finding.js';
import type { Role } from '../doctor/examine.js';
import { show } from '../output.js';

const LABELS: Record<Finding['status'], string> = { ok: 'ok  ', warning: 'warn', failed: 'FAIL' };

function asText({ findings }: { findings: Finding[] }): string {
  const width = Math.max(...findings.map(({ subject }) => subject.length));
  const lines = findings.map(
    ({ status, subject, message }) =>
      `${LABELS[status]}  ${subject.padEnd(width)}  ${message.replaceAll('\n', '\n      ')}`,
  );
  const failures = findings.filter(isFailure).length;
  return [...lines, '', failures === 0 ? 'No check failed.' : `${failures} of ${findings.length} failed.`].join('\n');
}

async function doctor(options: { json?: boolean; role?: Role }): Promise<void> {
  const { examine } = await import('../doctor/examine.js');
  const findings = await examine({ cwd: process.cwd(), env: process.env }, options.role);
  const report = { ok: !findings.some(isFailure), findings };
  show(options, report, asText);
  if (!report.ok) process.exitCode = 1;
}

export const define = (command: Command): Command =>
  command
    .description('check the configuration, database, messengers, models and tools, and change nothing')
    .addOption(new Option('--role <role>', 'check only what this kind of process needs').choices(['gateway', 'worker']))
    .option('--json', 'print JSON')
    .action(doctor);
