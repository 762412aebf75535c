// From a document's nodes to JSON: keys become strings, and aliases and merges are carried out.
import { quote } from '../api/go-format.ts';
import { isObject, type JsonObject, setOwn } from '../base/json.ts';
import { DecodeError, MAX_DEPTH } from './decode-error.ts';
import type { Document } from './json-parser.ts';
import type { Alias, Mapping, YamlNode } from './yaml-node.ts';
import { asJson, floatKey, resolveScalar } from './yaml-scalars.ts';

/** What aliases may add to one document, in characters. Upstream counts only nodes. */
const MAX_ALIASED_CHARACTERS = 16 * 1024 * 1024;

const targetOf = (node: YamlNode): YamlNode => (node.kind === 'alias' ? (node.anchor.node as YamlNode) : node);

const isMergeKey = (key: YamlNode): boolean =>
  key.kind === 'scalar' && key.text === '<<' && (key.tag ? key.tag === '!' || key.tag === '!!merge' : key.plain);

/** As Go's `%#v`, for messages. */
function goSyntax(value: unknown): string {
  if (Array.isArray(value)) return `[]interface {}{${value.map(goSyntax).join(', ')}}`;
  if (!isObject(value)) return typeof value === 'string' ? quote(value) : String(value ?? 'interface {}(nil)');
  const entries = Object.keys(value).map((key) => `${quote(key)}:${goSyntax(value[key])}`);
  return `map[interface {}]interface {}{${entries.sort().join(', ')}}`;
}

function holds(value: unknown, wanted: number): boolean {
  if (typeof value !== 'object' || value === null) return Object.is(value, wanted);
  return Object.values(value).some((inner) => holds(inner, wanted));
}

class Builder {
  readonly repeatedKeys: string[] = [];
  /** Each with a line where it stands. JSON has none of them, but a later key may yet replace one. */
  readonly notFinite = new Map<number, number>();
  /** The aliases that are being followed. */
  readonly #following = new Set<Alias>();
  #nodes = 0;
  #aliasedNodes = 0;
  #aliasedCharacters = 0;

  value(node: YamlNode, depth: number): unknown {
    this.#count(node);
    if (node.kind === 'alias') return this.#follow(node, (target) => this.value(target, depth));
    if (node.kind === 'scalar') {
      const value = asJson(resolveScalar(node));
      if (typeof value === 'number' && !Number.isFinite(value)) this.notFinite.set(value, node.line);
      return value;
    }
    if (node.kind === 'mapping') return this.#fill({}, node, depth + 1);
    this.#checkDepth(node, depth + 1);
    return node.items.map((item) => this.value(item, depth + 1));
  }

  #checkDepth({ line }: YamlNode, depth: number): void {
    if (depth > MAX_DEPTH) throw new DecodeError(`yaml: exceeded max depth of ${MAX_DEPTH}`, line);
  }

  #count(node: YamlNode): void {
    this.#nodes++;
    if (!this.#following.size) return;
    this.#aliasedNodes++;
    if (node.kind === 'scalar') this.#aliasedCharacters += node.text.length;
    // Upstream lets aliases be 99% of a small document, falling to 10% of one with four million nodes.
    const share = Math.max(0.1, Math.min(0.99, 0.99 - (0.89 * (this.#nodes - 400_000)) / 3_600_000));
    const tooMany = this.#nodes > 1000 && this.#aliasedNodes > share * this.#nodes;
    if (tooMany || this.#aliasedCharacters > MAX_ALIASED_CHARACTERS)
      throw new DecodeError('yaml: document contains excessive aliasing', node.line);
  }

  #follow<T>(alias: Alias, use: (target: YamlNode) => T): T {
    if (this.#following.has(alias))
      throw new DecodeError(`yaml: anchor '${alias.anchor.name}' value contains itself`, alias.line);
    this.#following.add(alias);
    const result = use(targetOf(alias));
    this.#following.delete(alias);
    return result;
  }

  #merge(map: JsonObject, from: YamlNode, depth: number): void {
    // Of several merged maps, the first wins.
    for (const source of from.kind === 'list' ? from.items.toReversed() : [from]) {
      if (targetOf(source).kind !== 'mapping')
        throw new DecodeError('yaml: map merge requires map or sequence of maps as the value', source.line);
      this.#count(source);
      if (source.kind === 'alias') this.#follow(source, (target) => this.#merge(map, target, depth));
      else this.#fill(map, source as Mapping, depth + 1);
    }
  }

  #fill(map: JsonObject, mapping: Mapping, depth: number): JsonObject {
    this.#checkDepth(mapping, depth);
    for (const [keyNode, valueNode] of mapping.pairs) {
      if (isMergeKey(keyNode)) {
        this.#merge(map, valueNode, depth);
        continue;
      }
      const target = targetOf(keyNode);
      if (keyNode.kind === 'scalar') this.#count(keyNode);
      else {
        const written = this.value(keyNode, depth);
        if (target.kind !== 'scalar')
          throw new DecodeError(`yaml: invalid map key: ${goSyntax(written)}`, keyNode.line);
      }
      const key = target.kind === 'scalar' ? resolveScalar(target) : null;
      const value = this.value(valueNode, depth);
      if (key === null || (typeof key === 'bigint' && key >= 2n ** 63n)) {
        const shown = key === null ? '%!s(<nil>), key: <nil>' : `uint64, key: 0x${key.toString(16)}`;
        const of = value === null ? '<nil>' : goSyntax(value);
        throw new DecodeError(`unsupported map key of type: ${shown}, value: ${of}`, keyNode.line);
      }
      const name = typeof key === 'number' ? floatKey(key) : String(key);
      if (Object.hasOwn(map, name))
        this.repeatedKeys.push(`line ${valueNode.line}: key ${goSyntax(key)} already set in map`);
      setOwn(map, name, value);
    }
    return map;
  }
}

export function documentOf(root: YamlNode): Document & { line: number } {
  const builder = new Builder();
  const value = builder.value(root, 0);
  for (const [number, line] of builder.notFinite) {
    const shown = Number.isNaN(number) ? 'NaN' : number > 0 ? '+Inf' : '-Inf';
    if (holds(value, number)) throw new DecodeError(`json: unsupported value: ${shown}`, line);
  }
  return { value, line: root.line, repeatedKeys: builder.repeatedKeys };
}
