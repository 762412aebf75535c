// The corpus's files, in rounds within which no two have the same object, so that one command can take a whole round.
import fs from 'node:fs';
import path from 'node:path';
import { stringify } from '../../../src/base/json.ts';
import { corpus, corpusFiles, objectsIn } from '../../harness/shared.ts';

export const isDefinition = ({ kind }) => kind === 'CustomResourceDefinition';
export const labelOf = ({ kind, metadata }) => `${kind} ${metadata?.namespace ?? 'default'}/${metadata?.name}`;

/**
 * Why an object could make a server dial an address of someone else's. One that names a Service cannot: both servers
 * give Services addresses on loopback, no pod runs, and what could lead a Service elsewhere is refused here.
 */
export function wayOut(object, servicesCalled) {
  const { kind, metadata, spec } = object;
  if (clientConfigsOf(object).some(({ url }) => url)) return 'it names a URL';
  const owner = kind === 'EndpointSlice' ? metadata?.labels?.['kubernetes.io/service-name'] : metadata?.name;
  const leadsAway = kind === 'Service' ? spec?.externalName : kind === 'Endpoints' || kind === 'EndpointSlice';
  return leadsAway && servicesCalled.includes(owner) ? 'it gives an address to a Service that is called' : undefined;
}

function clientConfigsOf({ kind, webhooks = [], spec }) {
  const configs = [...webhooks, spec?.conversion?.webhook].map((webhook) => webhook?.clientConfig);
  return [...configs, kind === 'APIService' && spec].filter(Boolean);
}

function checkConfined(files) {
  const configs = files.flatMap(({ objects }) => objects.flatMap(clientConfigsOf));
  const called = configs.flatMap(({ service }) => service?.name ?? []);
  for (const { name, file, objects } of files) {
    const isUnread =
      !objects.length && /clientConfig|APIService|externalName|kind: Endpoint/.test(fs.readFileSync(file, 'utf8'));
    const why = isUnread ? 'it cannot be read' : objects.map((object) => wayOut(object, called)).find(Boolean);
    if (why) throw new Error(`${name} could lead a server off loopback: ${why}`);
  }
}

/** Something is added, something removed and something altered. */
function changed(original) {
  const object = structuredClone(original);
  const { metadata, spec } = object;
  if (metadata)
    metadata.labels = { ...Object.fromEntries(Object.entries(metadata.labels ?? {}).slice(1)), changed: 'yes' };
  if (typeof spec?.replicas === 'number') spec.replicas++;
  for (const container of spec?.template?.spec?.containers ?? []) {
    container.env = [...(container.env ?? []).slice(1), { name: 'CHANGED', value: 'yes' }];
    delete container.resources;
  }
  for (const { schema } of isDefinition(object) ? spec.versions : [])
    schema.openAPIV3Schema.properties.changed = { type: 'array', items: { type: 'string' } };
  return object;
}

/** `scratch` takes a changed copy of each file. The first round has the CRDs, which the others need. */
export function corpusRounds(scratch) {
  const files = ['crds', 'gateway-examples', 'examples', 'manifests']
    .flatMap((folder) => corpusFiles(folder, /\.(ya?ml|json)$/))
    .map((file, index) => {
      const objects = objectsIn(file);
      const next = { file: path.join(scratch, `${index}.json`), objects: objects.map(changed) };
      fs.writeFileSync(next.file, next.objects.map((object) => stringify(object)).join('\n'));
      return { name: path.relative(corpus, file), file, objects, next };
    });
  checkConfined(files);

  const definitions = files.filter(({ name, objects }) => name.startsWith('crds') && objects.some(isDefinition));
  // A node port that a file asks for must not have been drawn for another.
  const asksForPort = ({ objects }) =>
    Number(objects.some(({ spec }) => spec?.ports?.some?.(({ nodePort }) => nodePort)));
  const rounds = [];
  for (const file of files
    .filter((each) => !definitions.includes(each))
    .sort((a, b) => asksForPort(b) - asksForPort(a))) {
    const labels = new Set(file.objects.map(labelOf));
    const round = rounds.find(
      (others) => !others.some(({ objects }) => objects.some((each) => labels.has(labelOf(each)))),
    );
    if (round) round.push(file);
    else rounds.push([file]);
  }
  return [definitions, ...rounds];
}
