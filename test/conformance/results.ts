// A file for each spec that has run on a target, and beside it the output of one that failed.
import fs from 'node:fs';

const stemOf = (folder, { name }) => `${folder}/${name.replace(/\W+/g, '-').slice(1, 220)}`;

export function saveResult(folder, spec, { seconds, failure, output }) {
  const stem = stemOf(folder, spec);
  fs.writeFileSync(`${stem}.json`, JSON.stringify({ name: spec.name, passed: !failure, seconds, failure }));
  if (failure) fs.writeFileSync(`${stem}.log`, `${output}\n${failure}\n`);
  else fs.rmSync(`${stem}.log`, { force: true });
}

export function resultOf(folder, spec) {
  const file = `${stemOf(folder, spec)}.json`;
  return fs.existsSync(file) ? JSON.parse(fs.readFileSync(file, 'utf8')) : undefined;
}
