// Objects as `kubectl get -o yaml` or `-o json` printed them, and as people then saved or pasted them.
import { isList, itemsOfList } from '../../api/list.ts';
import type { Unstructured } from '../../api/object.ts';
import { kindShape } from '../../api/schema.ts';
import { isObject } from '../../base/json.ts';
import { parseJson } from '../../codec/json.ts';
import { normalize } from '../../codec/normalize.ts';
import { parseYaml } from '../../codec/yaml.ts';
import { secretsIn, secretsInText } from '../secrets/values.ts';
import { KLOG_HEADER, undecorated } from './decoration.ts';
import { parseFlattened } from './flattened.ts';
import { lineIndex } from './line-index.ts';
import { lineBreaksIn, type Piece, piecesOf } from './sections.ts';
import type { Chunks } from './sources.ts';

const MAX_BYTES = 256 << 20;
const YAML_START = /(?:^|\s)(?:- )?(?:apiVersion: \S+\s+\w+:|kind: [A-Z]\w+\s+(?:apiVersion|metadata):)/;
const JSON_START = /^[ \t]*(?:\[\s*)?\{\s*"(?:apiVersion|kind)":/m;

/** How a line begins that is no part of an object. */
const LOG_LINE =
  /^(?:[IWEF]\d{4} |\d{4}[-/]\d|[A-Z][a-z]{2} +\d|\{"(?:level|ts|time)"|time=|[Ee]rror\b|panic: |ERRO|WARN|INFO|##\[error|Unable to )/;

export type Dumped = Unstructured & { apiVersion: string; kind: string };

export interface Dump {
  objects: Dumped[];
  /** How many parts could not be read. */
  losses: number;
  /** They were made from kubectl's output for people, and have only some of their fields. */
  isPrinted?: boolean;
  /** The lines of logs and errors that stood around the objects, with the other lines left blank. */
  log?: string;
  /** The line on which some text first comes after an object's name, or 1. */
  lineOf(text: string, name?: string): number;
  /** The secret values in it, those of the parts that could not be read included. */
  secrets(): string[];
}

/** Whether a file that begins so holds objects, and not a log. An audit log's lines are a log. */
export function holdsObjects(head: Buffer): boolean {
  const text = undecorated(head.toString());
  const starts = [YAML_START, JSON_START].map((pattern) => text.search(pattern)).filter((at) => at >= 0);
  const before = text.slice(0, Math.min(...starts));
  return (
    starts.length > 0 &&
    !new RegExp(`${KLOG_HEADER}|"msg":|==== START logs|(?:^|\\n)Name:  `).test(before) &&
    !/^\s*\{"kind":"Event","apiVersion":"audit/.test(text)
  );
}

/** One after another, as `kubectl get --watch` prints them: each on a line, or ending with a brace on its own. */
function jsonDocuments(text: string): string[] {
  const documents = [''];
  for (const piece of text.split(/\n(?=\{)/)) {
    const trimmed = piece.trimEnd();
    const lastLine = trimmed.slice(trimmed.lastIndexOf('\n') + 1);
    documents.push(`${documents.pop()}${piece}\n`);
    if (lastLine === '}' || (lastLine.startsWith('{') && lastLine.endsWith('}'))) documents.push('');
  }
  return documents.filter(Boolean);
}

function valuesIn(text: string): { values: unknown[]; losses: number; unparsed?: string[] } {
  const json = text.search(JSON_START);
  if (json >= 0 && !YAML_START.test(text.slice(0, json + 1))) {
    const unparsed: string[] = [];
    const values = jsonDocuments(text.slice(json)).flatMap((document) => {
      try {
        return [parseJson(document).value];
      } catch {
        unparsed.push(document);
        return [];
      }
    });
    return { values, losses: unparsed.length, unparsed };
  }
  let losses = 0;
  const values = text.split(/^---.*$/m).flatMap((document): unknown[] => {
    try {
      const parsed = parseYaml(document);
      if (
        parsed.every(
          ({ value, repeatedKeys }) => (value === null || typeof value === 'object') && !repeatedKeys?.length,
        )
      )
        return parsed.map(({ value }) => value);
    } catch {
      // It is flattened, cut off, or has other output around it.
    }
    const { objects, strays } = parseFlattened(document);
    losses += strays || (objects.length > 0 ? 0 : 1);
    return objects;
  });
  return { values, losses };
}

/** Undefined if it does not fit the schema of its kind. */
export function normalized(object: Dumped): Dumped | undefined {
  try {
    const shape = kindShape(object.apiVersion, object.kind);
    return shape ? normalize(shape, object) : object;
  } catch {
    return undefined;
  }
}

/** `text` is `raw` without its decoration, which has the times. */
function logAround(raw: string, text: string): string {
  const lines = text.split('\n');
  const isLog = (line = ''): boolean => LOG_LINE.test(line) && !line.includes('apiVersion: ');
  return raw
    .split('\n')
    .map((line, index) => (isLog(lines[index]) ? line : ''))
    .join('\n');
}

export function parseDump(raw: string): Dump {
  const text = undecorated(raw);
  const { values, losses, unparsed = [] } = valuesIn(text);
  const dump: Dump = {
    objects: [],
    losses,
    lineOf: lineIndex(text),
    secrets: () => [...secretsIn(values), ...unparsed.flatMap(secretsInText)],
  };
  function take(object: unknown): void {
    if (Array.isArray(object)) for (const item of object) take(item);
    if (!isObject(object)) return;
    const { apiVersion, kind, metadata } = object;
    if (isList(object)) take(itemsOfList(object));
    else if (
      typeof apiVersion === 'string' &&
      typeof kind === 'string' &&
      isObject(metadata) &&
      typeof metadata.name === 'string'
    ) {
      const whole = normalized(object as Dumped);
      if (whole) dump.objects.push(whole);
      else dump.losses++;
    } else dump.losses++;
  }
  take(values);
  if (dump.losses > 0 || LOG_LINE.test(text) || text.search(JSON_START) > 0) dump.log = logAround(raw, text);
  return dump;
}

/** `onLog` is given the logs that `kubectl cluster-info dump` puts between the objects. */
export async function readDump(chunks: Chunks, onLog?: (piece: Piece) => void): Promise<Dump> {
  const all: Buffer[] = [];
  let size = 0;
  for await (const piece of piecesOf(chunks)) {
    if (piece.log) onLog?.(piece);
    // A log leaves its line breaks, so that the objects keep their lines.
    const bytes = piece.log ? Buffer.alloc(lineBreaksIn(piece.text), '\n') : Buffer.from(piece.text, 'latin1');
    size += bytes.length;
    if (all.push(bytes) && size > MAX_BYTES) throw new Error('it has more than 256 MiB of objects');
  }
  return parseDump(Buffer.concat(all).toString());
}
