// YAML whose line breaks were lost, as by pasting. Indentation said which map a key was in. The schema says it too,
// with help from the order of the keys, which kubectl sorts.
import { kindShape, structShape } from '../../api/schema.ts';
import type { ListShape, MapShape, Shape, StructShape } from '../../api/shape.ts';
import { type JsonObject, setOwn } from '../../base/json.ts';
import { parseYaml } from '../../codec/yaml.ts';
import { INNER_RECORD } from './decoration.ts';

const LOOK_AHEAD = 400;
const MAX_DEPTH = 50;
const BLOCK = /^[|>]\d?[-+]?$/;

/** What the maps and lists around a value would take next. */
interface Around {
  depth: number;
  takesKey(key: string): boolean;
  /** An item that begins with this key. */
  takesItem(key: string): boolean;
}

const firstKeys = (shape: Shape, key: string): boolean => shape.type === 'struct' && shape.byName.has(key);

class Parser {
  /** How many keys nothing would take. */
  strays = 0;
  readonly #text: string;
  readonly #starts: number[] = [];
  readonly #words: string[] = [];
  #at = 0;
  /** Bounds the work of reading items again, which a malicious text could otherwise multiply. */
  #retries: number;

  constructor(text: string) {
    this.#text = text;
    for (const { 0: word, index } of text.matchAll(/\S+/g)) {
      this.#words.push(word);
      this.#starts.push(index);
    }
    this.#retries = this.#words.length;
  }

  /** Every object, whether it stands alone or in a List. */
  objects(): JsonObject[] {
    const found: JsonObject[] = [];
    const top = {
      depth: 0,
      takesKey: (key: string) => ['apiVersion', 'kind', 'metadata'].includes(key),
      takesItem: (key: string) => key === 'apiVersion',
    };
    while (this.#at < this.#words.length) {
      const start = this.#at;
      const kind = this.#key() === 'apiVersion' && this.#key(2) !== 'items' ? this.#kindAhead() : undefined;
      const shape = kind && kindShape(this.#words[start + 1] ?? '', kind);
      if (shape) found.push(this.#struct(shape, top));
      else if (kind && this.#key(2) === 'kind' && this.#key(4) === 'metadata') {
        // A custom resource has no schema here, so only its metadata can be read.
        this.#at += 5;
        const metadata = this.#struct(structShape('meta.v1.ObjectMeta'), { ...top, takesKey: () => true });
        found.push({ apiVersion: this.#words[start + 1], kind, metadata });
        this.strays++;
      }
      this.#at = Math.max(this.#at, start + 1);
    }
    return found.filter(({ metadata }) => metadata);
  }

  #key(ahead = 0): string | undefined {
    const word = this.#words[this.#at + ahead];
    return word?.endsWith(':') && word.length > 1 ? word.slice(0, -1).replace(/^(["'])(.*)\1$/, '$2') : undefined;
  }

  #isBreak(ahead = 0): boolean {
    return ['-', '---', undefined].includes(this.#words[this.#at + ahead]);
  }

  /** The object's own kind is the one before its metadata, and a Secret's data or an Event's subject comes earlier. */
  #kindAhead(): string | undefined {
    for (let ahead = 2; this.#at + ahead < this.#words.length && this.#key(ahead) !== 'metadata'; ahead++) {
      if (this.#key(ahead) === 'kind' && ['metadata', 'lastTimestamp', 'message'].includes(this.#key(ahead + 2) ?? ''))
        return this.#words[this.#at + ahead + 1];
      if (this.#retries-- < -this.#words.length) break;
    }
    return undefined;
  }

  #value(shape: Shape | undefined, around: Around): unknown {
    const word = this.#words[this.#at];
    if (word === 'null' || word === '{}' || word === '[]') return JSON.parse(this.#words[this.#at++] ?? '');
    const inner = { ...around, depth: around.depth + 1 };
    if (inner.depth < MAX_DEPTH && shape?.type === 'struct') return this.#struct(shape, inner);
    if (inner.depth < MAX_DEPTH && shape?.type === 'list') return this.#list(shape, inner);
    if (shape?.type === 'map') return this.#map(shape, inner);
    if (shape?.type !== 'fieldsV1') return this.#scalar(shape, around);
    while (/^(?:[fkvi]:|\.:|\{\}$)/.test(this.#words[this.#at] ?? '')) this.#at++;
    return {};
  }

  #struct({ byName }: StructShape, around: Around): JsonObject {
    const result: JsonObject = {};
    let last = '';
    const takes = (key: string): boolean =>
      byName.has(key) && !(key in result) && (key > last || !around.takesKey(key));
    const inner = { ...around, takesKey: (key: string) => takes(key) || around.takesKey(key) };
    for (let key = this.#key(); key !== undefined && (takes(key) || !around.takesKey(key)); key = this.#key()) {
      const field = takes(key) ? byName.get(key) : undefined;
      this.#at++;
      if (field) {
        last = key;
        result[key] = null;
      } else this.strays++;
      const value = this.#value(field?.shape, inner);
      if (field) result[key] = value;
    }
    return result;
  }

  #list({ items }: ListShape, around: Around): unknown[] {
    const result: unknown[] = [];
    const inner = { ...around, takesItem: (key: string) => firstKeys(items, key) || around.takesItem(key) };
    while (this.#words[this.#at] === '-') {
      const start = this.#at;
      const strays = this.strays;
      const key = this.#key(1);
      const isDisputed = key !== undefined && around.takesItem(key);
      if (
        items.type === 'struct'
          ? !firstKeys(items, key ?? '') && (isDisputed || key === undefined) && this.#words[start + 1] !== '{}'
          : isDisputed
      )
        break;
      this.#at++;
      const item = this.#value(items, inner);
      // An outer list has items that begin so too, and this one has keys that ours do not.
      if (isDisputed && this.strays > strays && this.#retries > 0) {
        this.#retries -= this.#at - start;
        this.#at = start;
        this.strays = strays;
        break;
      }
      result.push(item);
    }
    return result;
  }

  /** A label may have the name of a field, such as `name`. Then the field is still to come, out of order. */
  #comesAgain(key: string, around: Around): boolean {
    for (let ahead = 2, last = key; ahead < LOOK_AHEAD && this.#key(ahead - 1) === undefined; ahead += 2) {
      const next = this.#key(ahead);
      if (next === undefined || next <= last) return next !== undefined && next <= key && around.takesKey(next);
      last = next;
    }
    return false;
  }

  #map({ values }: MapShape, around: Around): JsonObject {
    const result: JsonObject = {};
    let last: string | undefined;
    const inner = { ...around, takesKey: (key: string) => around.takesKey(key) || /^[-\w.]+\.\w+$|\//.test(key) };
    for (let key = this.#key(); key !== undefined; key = this.#key()) {
      if (last !== undefined && around.takesKey(key) && !(key > last && this.#comesAgain(key, around))) break;
      this.#at++;
      setOwn(result, key, this.#value(values, inner));
      last = key;
    }
    return result;
  }

  #slice(from: number): string {
    return this.#text.slice(this.#starts[from] ?? this.#text.length, this.#starts[this.#at]).trim();
  }

  /** Text can hold anything, so it ends only at a key that is followed by a value and by another key. */
  #block(around: Around): string {
    const from = ++this.#at;
    const takes = (ahead: number): boolean => around.takesKey(this.#key(ahead) ?? '');
    const isItem = (ahead: number): boolean =>
      this.#words[this.#at + ahead] === '-' && around.takesItem(this.#key(ahead + 1) ?? '');
    const endsHere = (): boolean =>
      isItem(0) ||
      (takes(0) &&
        (this.#key(1) !== undefined ||
          this.#isBreak(1) ||
          takes(2) ||
          this.#isBreak(2) ||
          BLOCK.test(this.#words[this.#at + 1] ?? '')));
    while (this.#at < this.#words.length && !endsHere()) this.#at++;
    return `${this.#slice(from).replace(INNER_RECORD, '\n')}${this.#words[from - 1]?.endsWith('-') ? '' : '\n'}`;
  }

  #quoted(): unknown {
    const pattern = /"(?:[^"\\]|\\.)*"|'(?:[^']|'')*'/sy;
    const start = this.#starts[this.#at] ?? 0;
    const [quoted] = pattern.exec(this.#text.slice(start, start + 2 ** 16)) ?? [];
    if (!quoted) return undefined;
    while ((this.#starts[this.#at] ?? Infinity) < start + quoted.length) this.#at++;
    try {
      // A backslash at a line's end joined it to the next.
      return parseYaml(quoted.startsWith('"') ? quoted.replace(/\\\s+\\ /g, ' ') : quoted)[0]?.value;
    } catch {
      return quoted.slice(1, -1);
    }
  }

  #scalar(shape: Shape | undefined, around: Around): unknown {
    const from = this.#at;
    if (BLOCK.test(this.#words[from] ?? '')) return this.#block(around);
    const quoted = /^["']/.test(this.#words[from] ?? '') ? this.#quoted() : undefined;
    if (quoted !== undefined) return quoted;
    while (!this.#isBreak() && this.#key() === undefined) this.#at++;
    const text = this.#slice(from);
    if (shape?.type === 'bool') return text === 'true';
    return /^(int|double)/.test(shape?.type ?? '') && /^-?[\d.]+$/.test(text) ? Number(text) : text;
  }
}

/** `strays` counts the parts that could not be placed. It never throws. */
export function parseFlattened(text: string): { objects: JsonObject[]; strays: number } {
  const parser = new Parser(text);
  return { objects: parser.objects(), strays: parser.strays };
}
