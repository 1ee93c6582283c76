// docs/commands.md, from what `--help` would print.
import { Help } from 'commander';

const help = new Help();
const cell = (text) => text.replaceAll('|', '\\|');

function* withDescendants(parent) {
  for (const command of help.visibleCommands(parent).filter((each) => parent.commands.includes(each))) {
    yield command;
    yield* withDescendants(command);
  }
}

function sectionOf(command) {
  const options = help.visibleOptions(command).filter(({ long }) => long !== '--help');
  const rows = [
    ...help.visibleArguments(command).map((each) => [help.argumentTerm(each), help.argumentDescription(each)]),
    ...options.map((each) => [help.optionTerm(each), help.optionDescription(each)]),
  ].map(([term, meaning]) => `| \`${cell(term)}\` | ${cell(meaning)} |`);
  const level = command.parent.parent ? '###' : '##';
  return [
    `${level} \`${help.commandUsage(command).replace(' [options]', '')}\``,
    `${command.description().replace(/^./, (first) => first.toUpperCase())}.`,
    ...(rows.length > 0 ? [['| Argument | Meaning |', '|---|---|', ...rows].join('\n')] : []),
  ];
}

export const commandsPage = (program) =>
  `${[
    '# Commands',
    '<!-- Generated. To write it again: npx vitest run test/generated -u -->',
    'Commands read `agate.yaml` and `.env` from the working folder, and each takes `--help`. In a clone, build with\n`npm run build` and run them as `npx agate`. `agate --version` prints the version.',
    ...[...withDescendants(program)].flatMap(sectionOf),
  ].join('\n\n')}\n`;
