import { z } from 'zod';
import { type ImagePart, textPart } from '../../core/messages.js';
import { pause } from '../../core/time.js';
import { MODEL_IMAGE_BYTES } from '../../documents/limits.js';
import { defineTool, said, type Tool, ToolFailure, type ToolResult } from '../tool.js';
import type { Display } from './display.js';
import { COMPUTER } from './manifests.js';

/** How long a window gets to redraw before the screenshot that follows an action. */
const SETTLE_MS = 300;
const MAX_TYPED_CHARACTERS = 2000;
const TIMEOUT_MS = 60_000;

/** A screenshot is never scaled, since the model's coordinates would then miss. */
function screenshotOf(png: Buffer): ImagePart {
  if (png.length > MODEL_IMAGE_BYTES)
    throw new ToolFailure(`It is over the limit of ${MODEL_IMAGE_BYTES / 2 ** 20} MiB.`);
  return { type: 'image', mediaType: 'image/png', base64: png.toString('base64') };
}

const BUTTONS = { left: 1, middle: 2, right: 3 };
const WHEEL = { up: 4, down: 5, left: 6, right: 7 };
const NEEDS = {
  screenshot: [],
  click: ['x', 'y'],
  type: ['text'],
  key: ['key'],
  scroll: ['x', 'y', 'direction'],
} as const;

// One flat object, since providers take no union as a tool's whole schema.
const input = z
  .strictObject({
    action: z.enum(['screenshot', 'click', 'type', 'key', 'scroll']),
    x: z.int().min(0).max(32_767).optional(),
    y: z.int().min(0).max(32_767).optional(),
    button: z.enum(['left', 'middle', 'right']).optional(),
    direction: z.enum(['up', 'down', 'left', 'right']).optional(),
    count: z.int().min(1).max(30).optional().describe('Clicks, or notches of the wheel'),
    text: z.string().min(1).max(MAX_TYPED_CHARACTERS).optional(),
    key: z
      .string()
      .max(64)
      .regex(/^\w+(\+\w+)*$/)
      .optional()
      .describe('X key names, such as Return or ctrl+a'),
  })
  .superRefine((args, context) => {
    for (const field of NEEDS[args.action]) {
      if (args[field] === undefined) context.addIssue({ code: 'custom', message: `${args.action} needs ${field}` });
    }
  });

type Action = z.output<typeof input>;

/** Text goes by standard input, where xdotool cannot take it for an option or for its next command. */
function wordsFor({ action, x, y, button = 'left', direction = 'down', count, key }: Action): string[] | undefined {
  const press = (number: number, times: number): string[] =>
    `mousemove ${x} ${y} click --repeat ${times} --delay 30 ${number}`.split(' ');
  switch (action) {
    case 'screenshot':
      return undefined;
    case 'click':
      return press(BUTTONS[button], count ?? 1);
    case 'scroll':
      return press(WHEEL[direction], count ?? 3);
    case 'type':
      return ['type', '--file', '-'];
    case 'key':
      return ['key', key ?? ''];
  }
}

/** Asked before each action, so that a display that is away is a known failure and not an uncertain effect. */
async function sizeOf(display: Display, signal: AbortSignal): Promise<{ width: number; height: number }> {
  const geometry = await display.xdotool(['getdisplaygeometry'], signal).catch(() => {
    throw new ToolFailure('The display cannot be reached, so nothing was done. Tell the person.');
  });
  const [width = 0, height = 0] = geometry.split(' ').map(Number);
  return { width, height };
}

async function act(display: Display, action: Action, signal: AbortSignal): Promise<ToolResult> {
  const { width, height } = await sizeOf(display, signal);
  const size = `The screen is ${width} by ${height} pixels.`;
  if ((action.x ?? 0) >= width || (action.y ?? 0) >= height) throw new ToolFailure(`${size} That point is outside it.`);

  const words = wordsFor(action);
  if (words) {
    await display.xdotool(words, signal, action.action === 'type' ? action.text : '');
    await pause(SETTLE_MS, signal);
  }
  try {
    return { content: [textPart(size), screenshotOf(await display.capture(signal))], isError: false };
  } catch (error) {
    const why = error instanceof ToolFailure ? ` ${error.message}` : '';
    if (words) return said(`That was done, but no screenshot could be taken after it.${why}`);
    throw new ToolFailure(`No screenshot could be taken.${why}`);
  }
}

export const computerTool = (display: Display): Tool =>
  defineTool({
    ...COMPUTER,
    description:
      'Work a desktop. click and scroll take x and y, in pixels from the top left. Every action gives a screenshot.',
    timeoutMs: TIMEOUT_MS,
    input,
    // `:1` and `:1.0` share one keyboard and one pointer.
    lock: () => ({ resource: `display ${display.name.replace(/\.\d+$/, '')}` }),
    run: (action, _context, signal) => act(display, action, signal),
  });
