// The structure of one document, in upstream's dialect. test/compare/yaml.test.ts holds it to upstream's answers.
import { MAX_DEPTH } from './decode-error.ts';
import type { Cursor } from './yaml-cursor.ts';
import { checkToken, lookPastRoot } from './yaml-look-ahead.ts';
import { Names } from './yaml-names.ts';
import { type Anchor, type Mapping, scalar, type YamlNode } from './yaml-node.ts';
import { readBlock, readPlain, readQuoted } from './yaml-strings.ts';

/** In characters, for a key without `?`. */
const MAX_KEY_LENGTH = 1024;
const DIRECTIVE = /^%(?:YAML[ \t]+\d\d?\.\d\d?|TAG[ \t]+!(?:[\w-]*!)?[ \t]+\S+)[ \t]*(?:[#\r\n]|$)/;

/** What may stand before a node. */
interface Properties {
  line: number;
  anchor?: Anchor;
  tag?: string;
}

/** Each `indent` is the column of the enclosing block, or -1 outside any. */
class Parser {
  readonly #cursor: Cursor;
  readonly #names: Names;
  #depth = 0;

  constructor(cursor: Cursor) {
    this.#cursor = cursor;
    this.#names = new Names(cursor);
  }

  document(): YamlNode {
    const cursor = this.#cursor;
    const hasDirectives = cursor.column === 0 && cursor.char === '%';
    for (; cursor.column === 0 && cursor.char === '%'; cursor.skip()) this.#names.readDirective();
    if (cursor.seesMarker('---')) {
      cursor.at += 3;
      cursor.fresh = false;
    } else if (hasDirectives) this.#unexpected('<document start>');
    else if (cursor.atMarker) cursor.misplaced('did not find expected node content');
    const root = this.#block(-1, false);
    if (cursor.column === 0 && cursor.char === '%' && !DIRECTIVE.test(cursor.text.slice(cursor.at)))
      this.#names.readDirective();
    lookPastRoot(cursor, root.line);
    return root;
  }

  #unexpected(expected: string): never {
    checkToken(this.#cursor);
    return this.#cursor.misplaced(`did not find expected ${expected}`);
  }

  /** Reads the anchor and the tag that stand here. Outside brackets it stops at the end of the line. */
  #properties(): Properties | undefined {
    const cursor = this.#cursor;
    if (cursor.char !== '&' && cursor.char !== '!') return undefined;
    const found: Properties = { line: cursor.line };
    for (; cursor.brackets || cursor.line === found.line; cursor.skip()) {
      if (cursor.char === '&' && !found.anchor) found.anchor = this.#names.readAnchor();
      else if (cursor.char === '!' && !found.tag) found.tag = this.#names.readTag();
      else break;
    }
    return found;
  }

  #joined(outer: Properties | undefined, own: Properties | undefined): Properties | undefined {
    if ((outer?.anchor && own?.anchor) || (outer?.tag && own?.tag)) this.#cursor.misplaced('did not find expected key');
    return outer && own ? { ...own, ...outer } : (outer ?? own);
  }

  #with(properties: Properties | undefined, node: YamlNode): YamlNode {
    if (!properties) return node;
    if (node.kind === 'alias') this.#cursor.misplaced('did not find expected key');
    if (node.kind === 'scalar') node.tag = properties.tag;
    if (properties.anchor) properties.anchor.node = node;
    node.line = properties.line;
    return node;
  }

  #descend(): void {
    if (++this.#depth > MAX_DEPTH) this.#cursor.malformed(`exceeded max depth of ${MAX_DEPTH}`);
  }

  /** A node that could be a key, and the space after it. It may be empty only if it has properties. */
  #inline(indent: number, properties: Properties | undefined): YamlNode {
    const cursor = this.#cursor;
    const { char = '', line, brackets } = cursor;
    const isPunctuation = brackets
      ? ',]}:?'.includes(char)
      : ',]}'.includes(char) || cursor.sees(':') || cursor.sees('?');
    let node: YamlNode;
    if (isPunctuation || cursor.sees('-') || cursor.atDocumentEnd || char === '&' || char === '!')
      return properties ? scalar(line) : this.#unexpected('node content');
    if (char === '[' || char === '{') node = this.#bracketed(indent);
    else if (char === '"' || char === "'") node = scalar(line, readQuoted(cursor), false);
    else if (char === '*') node = { kind: 'alias', line, anchor: this.#names.readAlias() };
    else {
      checkToken(this.#cursor);
      node = scalar(line, readPlain(cursor, indent));
    }
    cursor.skip();
    return node;
  }

  /** Whether what began there is a key: it is short, and its colon is here, on the same line. */
  #endsKey(start: number, line: number): boolean {
    const cursor = this.#cursor;
    if (cursor.line !== line || !(cursor.brackets ? cursor.char === ':' : cursor.sees(':'))) return false;
    return cursor.at - start <= MAX_KEY_LENGTH || [...cursor.text.slice(start, cursor.at)].length <= MAX_KEY_LENGTH;
  }

  #inBrackets(indent: number): YamlNode {
    const properties = this.#properties();
    return this.#with(properties, this.#inline(indent, properties));
  }

  /** Takes one character of punctuation, and the space after it. */
  #accept(char: string): boolean {
    if (this.#cursor.char !== char) return false;
    this.#cursor.at++;
    this.#cursor.skip();
    return true;
  }

  /** `[...]` or `{...}`, whose lines may stand at any indentation. */
  #bracketed(indent: number): YamlNode {
    const cursor = this.#cursor;
    const { line, char: opener = '' } = cursor;
    const closer = opener === '[' ? ']' : '}';
    const items: YamlNode[] = [];
    const pairs: Mapping['pairs'] = [];
    this.#descend();
    cursor.brackets++;
    this.#accept(opener);
    while (cursor.char !== closer) {
      const { at: start, line: keyLine } = cursor;
      const isExplicit = this.#accept('?');
      const key = this.#inBrackets(indent);
      const hasColon = (isExplicit || this.#endsKey(start, keyLine)) && this.#accept(':');
      const hasValue = hasColon && cursor.char !== ',' && cursor.char !== closer;
      if (closer === ']' && !isExplicit && !hasColon) items.push(key);
      else {
        const value = hasValue ? this.#inBrackets(indent) : scalar(cursor.line);
        if (closer === ']') items.push({ kind: 'mapping', line: keyLine, pairs: [[key, value]] });
        else pairs.push([key, value]);
      }
      if (!this.#accept(',') && cursor.char !== closer) this.#unexpected(`',' or '${closer}'`);
    }
    cursor.at++;
    cursor.brackets--;
    this.#depth--;
    cursor.fresh = false;
    return closer === ']' ? { kind: 'list', line, items } : { kind: 'mapping', line, pairs };
  }

  /** Any node outside brackets. In a mapping, a list may stand at the indentation of its key. */
  #block(indent: number, inMapping: boolean): YamlNode {
    const cursor = this.#cursor;
    const { line: before } = cursor;
    let outer: Properties | undefined;
    for (;;) {
      cursor.skip();
      const { column, at: start, line, fresh } = cursor;
      const isList = fresh && cursor.sees('-');
      const mayAlign = isList ? inMapping : cursor.char === '|' || cursor.char === '>';
      if (cursor.atDocumentEnd || column < indent || (column === indent && !mayAlign))
        return this.#with(outer, scalar(before));
      if (isList) return this.#with(outer, this.#list(column, column === indent));
      if (fresh && (cursor.sees('?') || cursor.sees(':'))) return this.#with(outer, this.#mapping(column));

      const own = this.#properties();
      if (cursor.line !== line) {
        outer = this.#joined(outer, own);
        continue;
      }
      if (cursor.char === '|' || cursor.char === '>') {
        const text = scalar(line, readBlock(cursor, indent), false);
        cursor.skip();
        return this.#with(this.#joined(outer, own), text);
      }
      const node = this.#inline(indent, own ?? outer);
      if (!fresh || !this.#endsKey(start, line)) return this.#with(this.#joined(outer, own), node);
      return this.#with(outer, this.#mapping(column, this.#with(own, node)));
    }
  }

  /** Takes the `-`, `?` or `:` of an entry that begins here, if there is one. A block may follow on its line. */
  #acceptEntry(indicator: string, column: number): boolean {
    const cursor = this.#cursor;
    const found = cursor.fresh && cursor.column === column && cursor.sees(indicator);
    if (found) cursor.at++;
    return found;
  }

  #list(column: number, isAtKey: boolean): YamlNode {
    const cursor = this.#cursor;
    const { line } = cursor;
    const items: YamlNode[] = [];
    this.#descend();
    while (this.#acceptEntry('-', column)) items.push(this.#block(column, false));
    if (!isAtKey && !cursor.atDocumentEnd && cursor.column >= column) this.#unexpected("'-' indicator");
    this.#depth--;
    return { kind: 'list', line, items };
  }

  #key(column: number): YamlNode {
    const cursor = this.#cursor;
    const { at: start, line, char = '' } = cursor;
    if (cursor.column > column || !cursor.fresh || ',]}|>'.includes(char) || cursor.sees('-') || cursor.sees(':'))
      this.#unexpected('key');
    const properties = this.#properties();
    const key = cursor.line === line ? this.#inline(column, properties) : undefined;
    if (key && this.#endsKey(start, line)) return this.#with(properties, key);
    // Upstream notices only on the next line.
    if (cursor.line === line && !cursor.sees(':')) cursor.line++;
    return cursor.malformed("could not find expected ':'", line);
  }

  /** `first` is its first key, if that has been read already. */
  #mapping(column: number, first?: YamlNode): YamlNode {
    const cursor = this.#cursor;
    const mapping: Mapping = { kind: 'mapping', line: cursor.line, pairs: [] };
    this.#descend();
    for (let key = first; key || (!cursor.atDocumentEnd && cursor.column >= column); key = undefined) {
      if (!key && this.#acceptEntry('?', column)) {
        key = this.#block(column, true);
        mapping.pairs.push([key, this.#acceptEntry(':', column) ? this.#block(column, true) : scalar(cursor.line)]);
      } else {
        key ??= this.#key(column);
        cursor.at++;
        cursor.fresh = false;
        mapping.pairs.push([key, this.#block(column, true)]);
      }
    }
    this.#depth--;
    return mapping;
  }
}

/** Reads the document that begins here, and stops at the first token that is no part of it. */
export const readDocument = (cursor: Cursor): YamlNode => new Parser(cursor).document();
