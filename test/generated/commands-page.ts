// docs/commands.md, from what `--help` would print.
import { Help } from 'commander';

const INTRODUCTION = `Commands read \`agate.yaml\` and \`.env\` from the working folder, and each takes \`--help\`. One that is shown with
\`[--json]\` prints JSON when given that flag. In a clone, build with \`npm run build\` and run them as \`npx agate\`.
\`agate --version\` prints the version.`;

const help = new Help();

const childrenOf = (parent) => help.visibleCommands(parent).filter((each) => parent.commands.includes(each));
const isPlainJson = ({ long, description }) => long === '--json' && description === 'print JSON';
const summaryOf = (command) => `${command.description().replace(/^./, (first) => first.toUpperCase())}.`;

function usageOf(command) {
  const usage = help.commandUsage(command).replace(/ \[(options|command)\]/g, '');
  return `\`${usage}${command.options.some(isPlainJson) ? ' [--json]' : ''}\``;
}

/** A command's arguments and options, and then its subcommands with theirs, as the lines of a nested list. */
function listOf(command) {
  const options = help.visibleOptions(command).filter((each) => each.long !== '--help' && !isPlainJson(each));
  return [
    ...help
      .visibleArguments(command)
      .map((each) => `- \`${help.argumentTerm(each)}\`: ${help.argumentDescription(each)}`),
    ...options.map((each) => `- \`${help.optionTerm(each)}\`: ${help.optionDescription(each)}`),
    ...childrenOf(command).flatMap((child) => [
      `- **${usageOf(child)}** ${summaryOf(child)}`,
      ...listOf(child).map((line) => `  ${line}`),
    ]),
  ];
}

const sectionOf = (command) =>
  [`## ${usageOf(command)}`, summaryOf(command), listOf(command).join('\n')].filter(Boolean);

export const commandsPage = (program) =>
  `${[
    '# Commands',
    '<!-- Generated. To write it again: npx vitest run test/generated -u -->',
    INTRODUCTION,
    ...childrenOf(program).flatMap(sectionOf),
  ].join('\n\n')}\n`;
