// A CRD whose conversion webhook has a placeholder for its authority, as it has until something injects the real one.
import { createAuthority } from '../../src/pki/certificates.ts';
import { comparisons } from '../harness/compare.ts';
import { condition } from '../harness/workloads.ts';
import { version } from './definitions.ts';

const compare = comparisons(import.meta.filename);
const DEFINITIONS = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';
const { cert, key } = createAuthority();
const BUNDLES = {
  good: cert,
  newline: '\n',
  key,
  damaged: '-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n',
  mixed: `a note\n${key}\n${cert}`,
  none: '',
};

const conversionWith = (bundle) => ({
  strategy: 'Webhook',
  webhook: {
    clientConfig: { url: 'https://127.0.0.1:1/convert', caBundle: Buffer.from(BUNDLES[bundle]).toString('base64') },
    conversionReviewVersions: ['v1'],
  },
});

function definition(api, name) {
  const group = `${name}.${api.ns}.example.com`;
  const path = `${DEFINITIONS}/things.${group}`;
  return {
    create: (conversion) =>
      api.quiet.post(DEFINITIONS, {
        metadata: { name: `things.${group}` },
        spec: {
          group,
          scope: 'Cluster',
          names: { plural: 'things', kind: 'Thing' },
          versions: [version('v1', {})],
          conversion,
        },
      }),
    async change(bundle) {
      const { status, body } = await api.quiet.patch(path, 'merge', { spec: { conversion: conversionWith(bundle) } });
      // A key is new on every run.
      const causes = body.details?.causes.map(({ field, message }) => [
        field,
        message.replace(/"[\w+/=]{99,}"/, 'KEY'),
      ]);
      api.note(`${name} to ${bundle}`, [status, causes]);
    },
    async show(reason = /InitialNamesAccepted|InvalidCABundle/) {
      const body = await api.until(path, (each) => reason.test(condition(each, 'Established')?.reason));
      const paths = [`/apis/${group}/v1`, `/apis/${group}/v1/things`];
      const isEstablished = condition(body, 'Established').status === 'True';
      for (const each of isEstablished ? paths : paths.slice(name === 'newline' ? 1 : 2))
        await api.until(each, (_, status) => status === 200);
      for (const each of paths) api.note(each, (await api.quiet.get(each)).status === 200);
      api.note(name, body.status.conditions);
    },
  };
}

compare('a CRD is established only once its authority can be read', async (api) => {
  for (const bundle of Object.keys(BUNDLES)) {
    const { create, show } = definition(api, bundle);
    api.note(bundle, (await create(conversionWith(bundle))).status);
    await show();
  }
  const { change, show } = definition(api, 'newline');
  await change('damaged');
  await change('good');
  await show(/InitialNamesAccepted/);
});

compare('an established CRD cannot be given an authority that cannot be read', async (api) => {
  for (const [name, conversion] of [['plain'], ['none', conversionWith('none')], ['good', conversionWith('good')]]) {
    const { create, change, show } = definition(api, name);
    await create(conversion);
    await show();
    for (const bundle of ['newline', 'key', 'damaged', 'mixed', 'none']) await change(bundle);
  }
});
