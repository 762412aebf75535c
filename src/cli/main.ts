import { Command } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { KUBERNETES_VERSION } from '../api/version.ts';
import { messageOf } from '../base/log.ts';
import { complain } from './output.ts';
import { defineUp } from './up.ts';

const program = new Command('coracle')
  .description('A real Kubernetes 1.34 cluster in one npm package')
  .version(`${manifest.version} (Kubernetes ${KUBERNETES_VERSION})`)
  .configureOutput({ outputError: (text) => complain(text.replace(/^error: /, '')) });
defineUp(program);

// A reader that has gone away, such as `head`, is no reason to lose the cluster.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});

program.parseAsync().catch((error) => {
  complain(messageOf(error));
  process.exitCode = 1;
});
