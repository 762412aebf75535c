// What one YAML document names: its anchors, and its tags with the directives that abbreviate them.
import { DecodeError } from './decode-error.ts';
import { type Cursor, isGap } from './yaml-cursor.ts';
import type { Anchor } from './yaml-node.ts';

const STANDARD = 'tag:yaml.org,2002:';
const WORD = /[\w-]*/y;
const URI = /[\w;/?:@&=+$,.!~*'()[\]%-]*/y;

export class Names {
  readonly #cursor: Cursor;
  readonly #anchors = new Map<string, Anchor>();
  readonly #prefixes = new Map<string, string>();
  #hasVersion = false;

  constructor(cursor: Cursor) {
    this.#cursor = cursor;
  }

  /** At a `%`. */
  readDirective(): void {
    const cursor: Cursor = this.#cursor;
    const [name, first = '', second, ...more] = cursor
      .takeRestOfLine()
      .replace(/[ \t]#.*/, '')
      .trimEnd()
      .split(/[ \t]+/);
    if (name === '%YAML') {
      if (second !== undefined) cursor.malformed('did not find expected comment or line break');
      if (this.#hasVersion) cursor.misplaced('found duplicate %YAML directive');
      if (!/^0?1\.0?1(?:#|$)/.test(first)) cursor.misplaced('found incompatible YAML document');
      this.#hasVersion = true;
    } else if (name === '%TAG') {
      if (!/^!(?:[\w-]*!)?$/.test(first)) cursor.malformed("did not find expected '!'");
      if (!second || more.length) cursor.malformed('did not find expected whitespace or line break');
      if (this.#prefixes.has(first)) cursor.misplaced('found duplicate %TAG directive');
      this.#prefixes.set(first, second);
    } else cursor.malformed('found unknown directive name');
  }

  /** At a `&`. Its node is filled in once that has been read. */
  readAnchor(): Anchor {
    const anchor = { name: this.#name() };
    this.#anchors.set(anchor.name, anchor);
    return anchor;
  }

  /** At a `*`. */
  readAlias(): Anchor {
    const name = this.#name();
    const anchor = this.#anchors.get(name);
    if (!anchor) throw new DecodeError(`yaml: unknown anchor '${name}' referenced`, this.#cursor.line);
    return anchor;
  }

  /** At a `!`. A standard tag comes back in its short form, such as `!!int`, however it was written. */
  readTag(): string {
    const cursor: Cursor = this.#cursor;
    const handle = cursor.take(/!(?:<|[\w-]*!)?/y);
    const suffix = cursor.take(URI);
    if (/%(?![\da-f]{2})/i.test(suffix)) cursor.malformed('did not find URI escaped octet');
    if (!suffix && handle !== '!') cursor.malformed('did not find expected tag URI');
    if (handle === '!<' && !cursor.take(/>/y)) cursor.malformed("did not find the expected '>'");
    if (!isGap(cursor.code)) cursor.malformed('did not find expected whitespace or line break');
    cursor.fresh = false;
    if (!suffix) return '!';
    const prefix = this.#prefixes.get(handle) ?? { '!': '!', '!!': STANDARD, '!<': '' }[handle];
    if (prefix === undefined) cursor.misplaced('found undefined tag handle');
    const tag = prefix + suffix.replace(/%(..)/g, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)));
    return tag.startsWith(STANDARD) ? `!!${tag.slice(STANDARD.length)}` : tag.replace(/^!!/, '!<!!');
  }

  #name(): string {
    const cursor = this.#cursor;
    cursor.at++;
    cursor.fresh = false;
    const name = cursor.take(WORD);
    if (!name || !(isGap(cursor.code) || '?:,]}%@`'.includes(cursor.char ?? '')))
      cursor.malformed('did not find expected alphabetic or numeric character');
    return name;
  }
}
