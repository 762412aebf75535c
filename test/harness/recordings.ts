import fs from 'node:fs';
import path from 'node:path';

const fileFor = (testFile) =>
  path.join(path.dirname(testFile), 'recordings', path.basename(testFile).replace('.test.ts', '.json'));

/** Upstream's transcripts for a test file, by scenario. */
export function readRecordings(testFile) {
  return fs.existsSync(fileFor(testFile)) ? JSON.parse(fs.readFileSync(fileFor(testFile), 'utf8')) : {};
}

/** One step on each line, so that a changed answer is a small diff. */
export function writeRecordings(testFile, recordings) {
  const scenarios = Object.entries(recordings).map(
    ([name, steps]) => `${JSON.stringify(name)}: [\n${steps.map((step) => JSON.stringify(step)).join(',\n')}\n]`,
  );
  fs.mkdirSync(path.dirname(fileFor(testFile)), { recursive: true });
  fs.writeFileSync(fileFor(testFile), `{\n${scenarios.join(',\n')}\n}\n`);
}
