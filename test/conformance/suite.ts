// Upstream's suite as tools/build-conformance leaves it, and the specs in it.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';

export const TOOLS = path.join(import.meta.dirname, '../../tools');

export const buildSuite = () =>
  execFileSync(`${TOOLS}/build-conformance`, { encoding: 'utf8', stdio: ['ignore', 'pipe', 2] }).trim();

/** With one seed, every process of the suite has its specs in the same order. */
export const SUITE_FLAGS = ['--provider=skeleton', '--ginkgo.seed=1', '--ginkgo.focus=\\[Conformance\\]'];

/** Ginkgo's numbers for how a spec ended. */
export const SKIPPED = 2;
export const PASSED = 3;

export const nameOf = (summary) => summary.ComponentTexts.slice(1).join(' ').replace(/\s+/g, ' ');

/** Each conformance spec's name, and its place among all the suite's specs. */
export function listSpecs(suite, scratch) {
  const dump = `${scratch}/specs.jsonl`;
  const flags = [...SUITE_FLAGS, '--ginkgo.dryRun', '--kubeconfig=/dev/null', `--spec-dump=${dump}`];
  execFileSync(`${suite}/bin/e2e.test`, flags, { stdio: 'ignore' });
  const summaries = fs.readFileSync(dump, 'utf8').trim().split('\n');
  return summaries.flatMap((line, index) => {
    const summary = JSON.parse(line);
    return summary.State === SKIPPED ? [] : [{ name: nameOf(summary), index }];
  });
}

/** Such a spec needs the cluster to itself. */
export const isSerial = ({ name }) => name.includes('[Serial]');

/** The control has no real cluster DNS, so these are not run on it, and are required of Coracle regardless. */
export const isAboutDns = ({ name }) => name.startsWith('[sig-network] DNS ');
