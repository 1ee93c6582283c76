import type { Code, Definition, FootnoteDefinition, Nodes, PhrasingContent, Resource, RootContent, Text } from 'mdast';
import { toString as textOf } from 'mdast-util-to-string';
import type { Doc } from '../channel.js';
import { paragraph } from './build.js';
import { setFormulasApart } from './formulas.js';
import { isLanguage } from './layout.js';
import { CJK_PUNCTUATION } from './urls.js';

/** In nodes, of which a level of a list takes two. */
export const MAX_NESTING = 100;
/** Each reference copies its definition, so a short text could otherwise grow without bound. */
const MAX_COPIED_LENGTH = 500_000;

interface References {
  targets: Map<string, Definition>;
  used: Set<string>;
}

const text = (value: string): Text => ({ type: 'text', value });

/**
 * Rewrites a parsed tree so that any part of it can be shown alone, and so that what Markdown would hide (titles, unused
 * definitions, the rest of a fence's opening line) is shown. Throws a `RangeError` past the limits.
 */
export function resolve(tree: Doc): Doc {
  return withChildren(tree, findReferences(tree));
}

function findReferences(tree: Doc): References {
  const targets = new Map<string, Definition>();
  const uses: string[] = [];
  const visit = (node: Nodes, depth: number): void => {
    if (depth > MAX_NESTING) throw new RangeError('Nested too deeply');
    if (node.type === 'definition' && !targets.has(node.identifier)) targets.set(node.identifier, node);
    if (node.type === 'linkReference' || node.type === 'imageReference') uses.push(node.identifier);
    if ('children' in node) for (const child of node.children) visit(child, depth + 1);
  };
  visit(tree, 0);
  const copied = uses
    .flatMap((id) => targets.get(id) ?? [])
    .reduce((sum, { url, title }) => sum + url.length + (title?.length ?? 0), 0);
  if (copied > MAX_COPIED_LENGTH) throw new RangeError('References expand too far');
  return { targets, used: new Set(uses) };
}

function withChildren<Node extends Nodes>(node: Node, references: References): Node {
  const copy = { ...node };
  delete copy.position;
  if (!('children' in node)) return copy;
  return { ...copy, children: node.children.flatMap((child) => rewrite(child, references)) };
}

function rewrite(parsed: RootContent, references: References): RootContent[] {
  const node = withChildren(parsed, references);
  switch (node.type) {
    case 'link':
      // GFM runs a bare URL on to the next space. As text, it ends where its sentence goes on.
      if (CJK_PUNCTUATION.test(node.url) && node.url === textOf(node)) return node.children;
      return link(node, node.children);
    case 'image':
      return link(node, [text(node.alt ?? '')]);
    case 'linkReference':
      return link(references.targets.get(node.identifier), node.children);
    case 'imageReference':
      return link(references.targets.get(node.identifier), [text(node.alt ?? '')]);
    case 'definition':
      if (references.used.has(node.identifier) && references.targets.get(node.identifier) === parsed) return [];
      return [paragraph(`[${node.label}]: `, ...link(node, []))];
    case 'footnoteReference':
      return [text(`[${node.label}]`)];
    case 'footnoteDefinition':
      return footnote(node);
    case 'paragraph':
      return setFormulasApart(node);
    case 'code':
      return code(node);
    default:
      return [node];
  }
}

const holdsLink = (node: PhrasingContent): boolean =>
  node.type === 'link' || ('children' in node && node.children.some(holdsLink));

function link(target: Resource | undefined, label: PhrasingContent[]): PhrasingContent[] {
  if (!target) return label;
  // A link in a link, such as a badge, comes out to stand before it.
  const inner = label.filter(holdsLink);
  const children = label.filter((node) => !holdsLink(node));
  return [
    ...inner.flatMap((node) => [node, text(' ')]),
    { type: 'link', url: target.url, children },
    ...(target.title ? [text(` (${target.title})`)] : []),
  ];
}

function footnote({ label, children }: FootnoteDefinition): RootContent[] {
  const [first, ...rest] = children;
  if (first?.type !== 'paragraph') return [paragraph(`[${label}]`), ...children];
  return [paragraph(`[${label}] `, ...first.children), ...rest];
}

function code({ lang, meta, value }: Code): RootContent[] {
  const named = lang && isLanguage(lang) && !meta && value.trim() !== '';
  if (!lang || named) return [{ type: 'code', lang, value }];
  return [paragraph(meta ? `${lang} ${meta}` : lang), { type: 'code', lang: isLanguage(lang) ? lang : null, value }];
}
