import fs from 'node:fs';
import path from 'node:path';
import { Readable } from 'node:stream';
import { diagnose } from '../../src/diagnose/index.ts';
import { readSources } from '../../src/diagnose/input/sources.ts';
import { Inputs } from '../../src/diagnose/inputs.ts';
import { jsonReport } from '../../src/diagnose/report/plain.ts';
import { scratchFolder } from './programs.ts';

export const incident = (name) => path.join(process.env.CORACLE_SHARED ?? '', 'incidents', name);

export async function diagnosePaths(paths, limit) {
  const inputs = new Inputs();
  await readSources(paths, inputs, limit);
  const diagnosis = diagnose(inputs);
  return { diagnosis, notes: diagnosis.notes, ...jsonReport(diagnosis) };
}

/** `files` maps names to contents. */
export function folderOf(files) {
  const folder = scratchFolder();
  for (const [name, contents] of Object.entries(files)) fs.writeFileSync(path.join(folder, name), contents);
  return folder;
}

export const diagnoseFiles = (files) => diagnosePaths([folderOf(files)]);

/** With no file in between, and cut into chunks of `size` bytes. */
export async function diagnoseBytes(bytes, size = bytes.length) {
  const chunks = [];
  for (let at = 0; at < bytes.length; at += size) chunks.push(bytes.subarray(at, at + size));
  const inputs = new Inputs();
  await inputs.read('input', bytes.subarray(0, 65_536), Readable.from(chunks));
  return diagnose(inputs);
}

/** What must not depend on how a file was saved. */
export const essence = ({ findings }) => findings.map(({ evidence, ...rest }) => rest);

export const ofKind = ({ findings }, kind) => findings.filter((each) => each.kind === kind);

/** Each finding's kind, and the ids of its causes. */
export const chainOf = ({ findings }) => findings.map(({ kind, causedBy }) => [kind, ...causedBy].join(' '));
