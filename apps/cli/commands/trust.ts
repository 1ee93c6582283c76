import type { Command } from 'commander';
import { withBoot } from '../boot.js';
import { show } from '../output.js';
import { describeStanding, grantTrust, isTrusted, revokeTrust, standingOf } from '../trust/trust.js';

async function trust(options: { show?: boolean; revoke?: boolean; json?: boolean }): Promise<void> {
  if (options.revoke) {
    await revokeTrust({ cwd: process.cwd(), env: process.env });
    return console.log('This folder is no longer trusted.');
  }
  await withBoot({ logLevel: 'warn' }, async (boot) => {
    const standing = await standingOf(boot);
    const { folder, findings } = standing;
    const onlyLooking = options.show === true || options.json === true;
    if (!onlyLooking && findings.length > 0) await grantTrust(boot, standing);
    const trusted = !onlyLooking || isTrusted(standing);
    const entries = findings.map(({ shown }) => boot.redact(shown));
    show(options, { folder, trusted, entries }, () =>
      findings.length === 0
        ? 'Nothing in this folder needs trust.'
        : `${boot.redact(describeStanding(standing))}\n${trusted ? 'Trusted, until one of these changes.' : 'Not trusted.'}`,
    );
  });
}

export const define = (command: Command): Command =>
  command
    .description("let chat, ask and mcp use this folder's hooks, MCP servers and provider addresses")
    .option('--show', 'only show what would be trusted')
    .option('--json', 'as --show, in JSON')
    .option('--revoke', 'take the trust back')
    .action(trust);
