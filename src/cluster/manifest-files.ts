import fs from 'node:fs';
import path from 'node:path';
import type { Unstructured } from '../api/object.ts';
import { isObject } from '../base/json.ts';
import { messageOf } from '../base/log.ts';
import { DecodeError } from '../codec/decode-error.ts';
import { parseJson } from '../codec/json.ts';
import { encodingOf } from '../codec/text.ts';
import { parseYaml, type YamlDocument } from '../codec/yaml.ts';

export interface Manifest {
  object: Unstructured & { apiVersion: string; kind: string };
  /** `file:line` */
  source: string;
}

const MANIFEST_NAME = /\.(?:ya?ml|json)$/i;
const KUSTOMIZATION = /^kustomization\.ya?ml$/;

const labelOf = (file: string): string => (file === '-' ? 'standard input' : file);

export function decodeText(bytes: Buffer): string {
  try {
    return new TextDecoder(encodingOf(bytes), { fatal: true }).decode(bytes);
  } catch {
    const lossy = bytes.toString();
    throw new DecodeError(
      'the text is neither UTF-8 nor UTF-16',
      lossy.slice(0, lossy.indexOf('\ufffd')).split('\n').length,
    );
  }
}

function documentsOf(file: string, text: string): YamlDocument[] {
  // JSON is YAML too, but its own parser explains its mistakes better.
  if (/\.json$/i.test(file) && text.trim()) parseJson(text);
  const documents = parseYaml(text);
  const [, line, repeated] =
    /^line (\d+): (.*)$/s.exec(documents.flatMap(({ repeatedKeys = [] }) => repeatedKeys)[0] ?? '') ?? [];
  if (repeated) throw new DecodeError(repeated, Number(line));
  return documents;
}

function manifestsIn(value: unknown, source: string, inherited: object = {}): Manifest[] {
  if (value === null) return [];
  if (!isObject(value)) throw new Error(`${source}: a manifest must be an object with apiVersion and kind`);
  const object: Record<string, unknown> = { ...inherited, ...value };
  const { apiVersion, kind, metadata, items } = object;
  if (typeof apiVersion !== 'string' || !apiVersion) throw new Error(`${source}: apiVersion is not set`);
  if (typeof kind !== 'string' || !kind) throw new Error(`${source}: kind is not set`);
  if (kind.endsWith('List') && (Array.isArray(items) || items === null)) {
    const ofItems = kind === 'List' ? {} : { apiVersion, kind: kind.slice(0, -4) };
    return (items ?? []).flatMap((item: unknown) => manifestsIn(item, source, ofItems));
  }
  const { name, generateName, namespace = '' } = isObject(metadata) ? metadata : ({} as Record<string, unknown>);
  if (!name && !generateName) throw new Error(`${source}: metadata.name is not set`);
  if (typeof (name || generateName) !== 'string' || typeof (namespace ?? '') !== 'string') {
    throw new Error(`${source}: a name or namespace must be a string; put it in quotes`);
  }
  return [{ object: object as Manifest['object'], source }];
}

function readFile(file: string): Manifest[] {
  const label = labelOf(file);
  let documents: YamlDocument[];
  try {
    documents = documentsOf(file, decodeText(fs.readFileSync(file === '-' ? 0 : file)));
  } catch (error) {
    if (error instanceof DecodeError)
      throw new Error(`${label}:${error.line ?? 1}: ${error.message.replace(/^yaml: (line \d+: )?/, '')}`);
    throw new Error(
      `${label}: ${(error as NodeJS.ErrnoException).code === 'ENOENT' ? 'no such file or folder' : messageOf(error)}`,
    );
  }
  return documents.flatMap(({ value, line }) => manifestsIn(value, `${label}:${line}`));
}

function filesAt(location: string): string[] {
  if (location === '-' || !fs.statSync(location, { throwIfNoEntry: false })?.isDirectory()) return [location];
  const inside = (folder: string): string[] =>
    fs
      .readdirSync(folder, { withFileTypes: true })
      .filter(({ name }) => !name.startsWith('.') && !KUSTOMIZATION.test(name))
      .flatMap((entry) => {
        const file = path.join(folder, entry.name);
        return entry.isDirectory() ? inside(file) : MANIFEST_NAME.test(file) ? [file] : [];
      });
  return inside(location).sort();
}

/** The objects in files, in folders and their subfolders, and for `-` in standard input. Errors name file and line. */
export function readManifests(locations: readonly string[]): Manifest[] {
  return locations.flatMap((location) => {
    const manifests = filesAt(location).flatMap(readFile);
    if (!manifests.length) throw new Error(`${labelOf(location)}: it holds no objects`);
    return manifests;
  });
}
