// After a document's root upstream reads one more token, and the rest of its line if a key could begin there.
// It minds only what is malformed, and a colon that makes the root itself a key.
import { type Cursor, TAB } from './yaml-cursor.ts';
import { Names } from './yaml-names.ts';
import { readBlock, readPlain, readQuoted } from './yaml-strings.ts';

/** Refuses a token that can stand nowhere, or not here on its line. */
export function checkToken(cursor: Cursor): void {
  const { char = '', brackets } = cursor;
  if (cursor.atDocumentEnd) return;
  if (cursor.code === TAB || (brackets ? '%@`|>' : '%@`').includes(char))
    cursor.malformed('found character that cannot start any token');
  if (brackets || cursor.fresh) return;
  if (cursor.sees('-')) cursor.malformed('block sequence entries are not allowed in this context');
  if (cursor.sees('?')) cursor.malformed('mapping keys are not allowed in this context');
  if (cursor.sees(':')) cursor.malformed('mapping values are not allowed in this context');
}

/** Returns whether a key could go on after the token. */
function takeToken(cursor: Cursor): boolean {
  checkToken(cursor);
  const { char = '', brackets } = cursor;
  const isIndicator = cursor.sees('-') || cursor.sees('?') || cursor.sees(':');
  if (!brackets && (isIndicator || ',]}'.includes(char))) return false;
  if (char === '|' || char === '>') {
    readBlock(cursor, -1);
    return false;
  }
  if (isIndicator || (brackets ? '[{]},?:' : '[{').includes(char)) {
    cursor.brackets += Number('[{'.includes(char)) - Number(']}'.includes(char));
    cursor.at++;
  } else if (char === '"' || char === "'") readQuoted(cursor);
  else if (char === '&' || char === '*') new Names(cursor).readAnchor();
  else if (char === '!') new Names(cursor).readTag();
  else readPlain(cursor, -1);
  return true;
}

export function lookPastRoot(from: Cursor, rootLine: number): void {
  const cursor = from.copy();
  const { line } = cursor;
  const couldBeKey = cursor.fresh || line === rootLine;
  while (!cursor.atDocumentEnd && cursor.line === line && takeToken(cursor) && couldBeKey) {
    cursor.skip();
    if (cursor.brackets || cursor.line !== line || !cursor.sees(':')) continue;
    if (line === rootLine) from.misplaced('did not find expected key');
    return;
  }
}
