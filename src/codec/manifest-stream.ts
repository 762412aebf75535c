// The documents of a file, told apart as kubectl does it: by their text, whatever the file is called.
import { DecodeError } from './decode-error.ts';
import { parseJson } from './json.ts';
import { parseFirstYaml } from './yaml.ts';

export interface StreamDocument {
  value: unknown;
  /** Where its content begins. */
  line: number;
  /** Where text follows it that kubectl passes over in silence. */
  unread?: number;
}

/** A part of the file, and the line that it begins on. */
interface Part {
  text: string;
  line: number;
}

function after({ text, line }: Part, length: number): Part {
  let breaks = 0;
  for (let at = text.indexOf('\n'); at >= 0 && at < length; at = text.indexOf('\n', at + 1)) breaks++;
  return { text: text.slice(length), line: line + breaks };
}

/** Parses a part, so that an error has its line in the file. */
function within<T>({ text, line }: Part, parse: (text: string) => T): T {
  try {
    return parse(text);
  } catch (error) {
    if (!(error instanceof DecodeError)) throw error;
    throw new DecodeError(error.message.replace(/^yaml: (line \d+: )?/, ''), line + (error.line ?? 1) - 1);
  }
}

function yamlDocument(part: Part): StreamDocument {
  // kubectl reads by lines, so the last one ends in a break like any other.
  const { value, line, unread } = within(part, (text) => parseFirstYaml(text.endsWith('\n') ? text : `${text}\n`));
  return { value, line: part.line + line - 1, unread: unread && part.line + unread - 1 };
}

/** Any line that begins with `---` ends a document, even inside quotes. */
function yamlDocuments(whole: Part): StreamDocument[] {
  const documents: StreamDocument[] = [];
  let rest = whole;
  for (const { 0: separator, index } of whole.text.matchAll(/(?<=^|\n)---[^\n]*\n?/g)) {
    const length = index - (whole.text.length - rest.text.length);
    if (!/^---\s*(?:#|$)/.test(separator))
      throw new DecodeError('only a comment may follow --- on its line', after(rest, length).line);
    // A separator with nothing before it belongs to the document that follows.
    if (length === 0) continue;
    documents.push(yamlDocument({ text: rest.text.slice(0, length), line: rest.line }));
    rest = after(rest, length + separator.length);
  }
  return [...documents, yamlDocument(rest)];
}

/** How long the JSON value is that the text begins with, if it is sound. */
function lengthOfJson(text: string): number {
  if (text.startsWith('null')) return 4;
  let depth = 0;
  for (const { 0: token, index } of text.matchAll(/"[^"\\]*(?:\\.[^"\\]*)*"|[{}[\]]/g)) {
    if (token === '{' || token === '[') depth++;
    else if ((token === '}' || token === ']') && --depth === 0) return index + 1;
  }
  return text.length;
}

/** Values one after another. If the first or second is no JSON, the file is YAML from there on. */
function jsonDocuments(whole: Part): StreamDocument[] {
  const documents: StreamDocument[] = [];
  for (let rest = whole; /[^ \t\r\n]/.test(rest.text); ) {
    const next = after(rest, rest.text.search(/[^ \t\r\n]/));
    const length = lengthOfJson(next.text);
    try {
      const { value } = within({ text: next.text.slice(0, length), line: next.line }, parseJson);
      documents.push({ value, line: next.line });
    } catch (jsonError) {
      if (documents.length > 1) throw jsonError;
      try {
        return [...documents, ...yamlDocuments(after(rest, /^[ \t\r]*\n?/.exec(rest.text)?.[0].length ?? 0))];
      } catch (yamlError) {
        throw /^\{\s*"/.test(next.text) ? jsonError : yamlError;
      }
    }
    rest = after(next, length);
  }
  return documents;
}

/** Of a key that is written twice the last counts. A DecodeError has the line in the file. */
export function parseManifestStream(text: string): StreamDocument[] {
  return (/^\s*\{/.test(text) ? jsonDocuments : yamlDocuments)({ text, line: 1 });
}
