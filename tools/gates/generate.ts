// Rewrites the table of feature gates and their defaults from a running upstream's metrics.
import fs from 'node:fs';
import { connect } from '../upstream/connection.ts';
import { startUpstream } from '../upstream/start.ts';

const OUTPUT = new URL('../../src/api/generated/feature-gates.json', import.meta.url);

const upstream = await startUpstream();
const connection = connect(upstream.kubeconfig);
try {
  const { body } = await connection.send('GET', '/metrics', undefined, { accept: 'text/plain' });
  const samples = body.toString().matchAll(/^kubernetes_feature_enabled\{name="(\w+)".*\} ([01])$/gm);
  const gates = Object.fromEntries([...samples].map(([, name, value]) => [name, value === '1']));
  fs.writeFileSync(OUTPUT, `${JSON.stringify(gates, null, 0).replaceAll(',', ',\n')}\n`);
} finally {
  connection.close();
  await upstream.stop();
}
