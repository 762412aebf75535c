import { expect, onTestFinished } from 'vitest';
import { assembleCluster } from '../../src/cluster/assemble.ts';
import { checkOptions } from '../../src/cluster/check-options.ts';

/** A cluster as the library starts it, stopped after the test. Anything that it logs as an error fails the test. */
export async function runningCluster(options = {}, settings = {}) {
  checkOptions(options);
  const errors = [];
  const log = { info() {}, warning() {}, error: (error, message) => errors.push(`${message}: ${error?.stack}`) };
  const cluster = await assembleCluster({ ...options, freeze: true, log, ...settings });
  onTestFinished(async () => {
    await cluster.stop();
    expect(errors).toEqual([]);
  });
  return { ...cluster, errors };
}
