import {
  DUMP_SCHEMA,
  defineScalarTag,
  dump,
  EVENT_ID,
  type Event,
  floatCoreTag,
  getScalarValue,
  NOT_RESOLVED,
  parseEvents,
  SCALAR_STYLE,
  YAMLException,
} from 'js-yaml';
import { quote } from '../api/go-format.ts';
import { isObject, type JsonObject, setOwn } from '../base/json.ts';
import { lazy } from '../base/lazy.ts';
import { DecodeError, MAX_DEPTH } from './decode-error.ts';
import type { Document } from './json-parser.ts';
import { resolvePlain } from './yaml-scalars.ts';

export interface YamlDocument extends Document {
  /** Where its content begins. */
  line: number;
}

/** What aliases may add to one document, in characters. Upstream counts only nodes. */
const MAX_ALIASED_CHARACTERS = 16 * 1024 * 1024;

/** What a node costs each time that it is used. */
interface Weight {
  nodes: number;
  characters: number;
}

/** Builds values from the parser's events, since the library's own builder cannot weigh aliases or name repeated keys. */
class Builder {
  readonly #source: string;
  readonly #events: Event[];
  readonly #anchors = new Map<string, Weight & { value: unknown; height: number }>();
  #next = 0;
  #total: Weight = { nodes: 0, characters: 0 };
  #aliased: Weight = { nodes: 0, characters: 0 };
  #deepest = 0;
  #repeatedKeys: string[] = [];
  #counted = { offset: 0, line: 1 };

  constructor(source: string) {
    this.#source = source;
    this.#events = parseEvents(source, { maxDepth: MAX_DEPTH });
  }

  *documents(): Generator<YamlDocument> {
    while (this.#events[this.#next++]) {
      this.#total = { nodes: 0, characters: 0 };
      this.#aliased = { nodes: 0, characters: 0 };
      this.#repeatedKeys = [];
      const line = this.#line();
      const value = this.#closes() ? null : this.#node(0);
      this.#closes();
      yield { value, line, repeatedKeys: this.#repeatedKeys };
    }
  }

  /** The line of the next event. */
  #line(): number {
    const event = this.#events[this.#next] ?? {};
    const offset = Number(
      'valueStart' in event
        ? event.valueStart
        : 'start' in event
          ? event.start
          : 'anchorStart' in event
            ? event.anchorStart
            : 0,
    );
    for (; this.#counted.offset < offset; this.#counted.offset++) {
      if (this.#source[this.#counted.offset] === '\n') this.#counted.line++;
    }
    return this.#counted.line;
  }

  #fail(message: string): never {
    this.#next--;
    throw new DecodeError(`yaml: ${message}`, this.#line());
  }

  #closes(): boolean {
    const closes = this.#events[this.#next]?.type === EVENT_ID.POP;
    if (closes) this.#next++;
    return closes;
  }

  #node(depth: number): unknown {
    const event = this.#events[this.#next++];
    if (!event || !('anchorStart' in event)) return this.#fail('did not find expected node content');
    const anchor = event.anchorStart < 0 ? '' : this.#source.slice(event.anchorStart, event.anchorEnd);
    if (event.type === EVENT_ID.ALIAS) return this.#alias(anchor, depth);

    const [before, deepestOutside] = [{ ...this.#total }, this.#deepest];
    this.#deepest = depth;
    this.#total.nodes++;
    let value: unknown;
    if (event.type === EVENT_ID.MAPPING) value = this.#mapping(depth + 1);
    else if (event.type === EVENT_ID.SEQUENCE) value = this.#sequence(depth + 1);
    else
      value = this.#scalar(
        getScalarValue(this.#source, event),
        this.#source.slice(event.tagStart, event.tagEnd),
        event.style,
      );
    if (anchor) {
      const [nodes, characters] = [this.#total.nodes - before.nodes, this.#total.characters - before.characters];
      this.#anchors.set(anchor, { value, nodes, characters, height: this.#deepest - depth });
    }
    this.#deepest = Math.max(this.#deepest, deepestOutside);
    return value;
  }

  #alias(name: string, depth: number): unknown {
    const anchor = this.#anchors.get(name) ?? this.#fail(`unknown anchor '${name}' referenced`);
    for (const weight of [this.#total, this.#aliased]) {
      weight.nodes += anchor.nodes;
      weight.characters += anchor.characters;
    }
    // Upstream lets aliases be 99% of a small document, falling to 10% of one with four million nodes.
    const share = Math.max(0.1, Math.min(0.99, 0.99 - (0.89 * (this.#total.nodes - 400_000)) / 3_600_000));
    const tooMany = this.#total.nodes > 1000 && this.#aliased.nodes > share * this.#total.nodes;
    if (tooMany || this.#aliased.characters > MAX_ALIASED_CHARACTERS)
      this.#fail('document contains excessive aliasing');
    this.#deepest = Math.max(this.#deepest, depth + anchor.height);
    if (this.#deepest > MAX_DEPTH) this.#fail(`exceeded max depth of ${MAX_DEPTH}`);
    return anchor.value;
  }

  #scalar(text: string, tag: string, style: number): unknown {
    this.#total.characters += text.length;
    if (tag === '!!binary') return Buffer.from(text, 'base64').toString();
    if (tag ? !/^!!(int|float|bool|null)$/.test(tag) : style !== SCALAR_STYLE.PLAIN) return text;
    const value = resolvePlain(text);
    if (tag && typeof value === 'string') this.#fail(`cannot decode !!str \`${text}\` as a ${tag}`);
    if (typeof value === 'number' && !Number.isFinite(value)) this.#fail(`unsupported value: ${text}`);
    return value;
  }

  #sequence(depth: number): unknown[] {
    const items: unknown[] = [];
    while (!this.#closes()) items.push(this.#node(depth));
    return items;
  }

  #mapping(depth: number): JsonObject {
    const map: JsonObject = {};
    const put = (key: string, value: unknown, line: number): void => {
      if (Object.hasOwn(map, key)) this.#repeatedKeys.push(`line ${line}: key ${quote(key)} already set in map`);
      setOwn(map, key, value);
    };
    while (!this.#closes()) {
      const key = this.#node(depth);
      if (typeof key === 'object') this.#fail('invalid map key: a key must be a string, a number or a boolean');
      const [line, value] = [this.#line(), this.#node(depth)];
      if (key !== '<<') put(String(key), value, line);
      // Of several merged maps, the first wins.
      for (const merged of key === '<<' ? [value].flat().reverse() : []) {
        if (!isObject(merged)) this.#fail('map merge requires map or sequence of maps as the value');
        for (const inherited in merged) put(inherited, merged[inherited], line);
      }
    }
    return map;
  }
}

/** Every document of a YAML stream, read as kubectl reads it. Aliased values are shared, not copied. */
export function parseYaml(source: string): YamlDocument[] {
  try {
    return [...new Builder(source).documents()];
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    const line = (error.mark?.line ?? 0) + 1;
    throw new DecodeError(`yaml: line ${line}: ${error.reason}`, line);
  }
}

const outputSchema = lazy(() =>
  DUMP_SCHEMA.withTags(
    // The library's own test for floats also takes a lone dot, which is a key in every managedFields entry.
    floatCoreTag,
    // Claims every string that kubectl would read as something else, so that it is quoted.
    defineScalarTag('tag:yaml.org,2002:int', {
      implicit: true,
      resolve: (text) =>
        /^[-+]?\d[\d_]*(:[0-5]?\d)+$/.test(text) || /^(number|bigint)$/.test(typeof resolvePlain(text))
          ? 0
          : NOT_RESOLVED,
      identify: (value) => typeof value === 'bigint' || Number.isInteger(value),
      represent: (value) => String(value),
    }),
  ),
);

export function formatYaml(value: unknown): string {
  const layout = { sortKeys: true, seqNoIndent: true, quoteStyle: 'double', lineWidth: -1 } as const;
  return dump(value, { ...layout, schema: outputSchema(), noRefs: true, skipInvalid: true });
}
