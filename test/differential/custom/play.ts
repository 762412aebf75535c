// Plays steps on the objects of one CRD. Besides the usual ones, there are:
//   { do: 'define', body: { versions }, webhook, watch }  makes or changes the CRD, and watches that version
//   { do: 'forget' }                                     leaves only the storage version in `status.storedVersions`
//   { do: 'webhook', fault }                             makes the conversion webhook fail in that way, or work again
import { DEFINITIONS, established } from '../../compare/definitions.ts';
import { TABLE } from '../../harness/session.ts';
import { startWebhookServer } from '../../harness/webhook-server.ts';
import { comparable } from '../play/answers.ts';
import { clear, watchCollection } from '../play/collection.ts';
import { requester } from '../play/requests.ts';
import { paced } from '../play/seconds.ts';

function converted(object, apiVersion) {
  const [from, to] = apiVersion.endsWith('v2') ? ['a', 'z'] : ['z', 'a'];
  if (object.spec?.[from] === undefined) return { ...object, apiVersion };
  const { [from]: moved, ...spec } = object.spec;
  return { ...object, apiVersion, spec: { ...spec, [to]: moved } };
}

function convert(fault, { objects, desiredAPIVersion }, response) {
  if (fault === 'crash') return void response.writeHead(500).end('broken');
  if (fault === 'refuse') return { result: { status: 'Failure', message: 'no' } };
  const convertedObjects = objects.map((object) => converted(object, desiredAPIVersion));
  if (fault === 'rename') for (const { metadata } of convertedObjects) metadata.name = 'other';
  return { result: { status: 'Success' }, convertedObjects: fault === 'drop' ? [] : convertedObjects };
}

let webhooks;

/** Upstream takes up a changed CRD a moment later, which shows in a column that each change renames. */
async function untilServed(api, path, column) {
  for (let tries = 0; tries < 3000; tries++) {
    const { body } = await api.quiet.get(`${path}?fieldSelector=metadata.name=none`, TABLE);
    if (body.columnDefinitions?.some(({ name }) => name === column)) return;
    await new Promise((resolve) => setTimeout(resolve, 10));
  }
  throw new Error(`${path} is not served as it was defined`);
}

async function play({ steps }, api, tick) {
  const group = `${api.ns}.example.com`;
  const definition = `${DEFINITIONS}/things.${group}`;
  const pathOf = (version) => api.path(`${group}/${version}`, 'things');
  const { perform, remember, names } = requester(api);
  let fault;
  let watched;
  let watches;
  let stored;
  let served = [];
  const clientConfig = webhooks.serve(api.ns, (request, response) => convert(fault, request, response));

  async function define({ body, webhook, watch }, index) {
    const column = { name: `Step${index}`, type: 'string', jsonPath: '.none' };
    const versions = (body.versions ?? []).map((version) => ({
      ...version,
      additionalPrinterColumns: [...(version.additionalPrinterColumns ?? []), column],
    }));
    const conversion = webhook && { strategy: 'Webhook', webhook: { clientConfig, conversionReviewVersions: ['v1'] } };
    const answer = await api.quiet.patch(`${definition}?fieldManager=author`, 'apply', {
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      metadata: { name: `things.${group}` },
      spec: {
        group,
        scope: 'Namespaced',
        names: { plural: 'things', kind: 'Thing' },
        versions,
        conversion: conversion || undefined,
      },
    });
    api.note('define', answer.status < 300 ? { status: answer.status, warnings: answer.warnings } : comparable(answer));
    if (answer.status >= 300) return;
    const { conditions } = (await api.until(definition, established)).status;
    // Upstream holds up each create for a CRD's first five seconds.
    const longAgo = conditions.map((condition) => ({ ...condition, lastTransitionTime: '2020-01-01T00:00:00Z' }));
    if (!watched) await api.quiet.patch(`${definition}/status`, 'merge', { status: { conditions: longAgo } });
    served = versions.filter((version) => version.served).map(({ name }) => name);
    for (const name of served) await untilServed(api, pathOf(name), column.name);
    stored = versions.find(({ storage }) => storage).name;
    watched = served.includes(watch) ? watch : served[0];
  }

  const OWN_STEPS = {
    define,
    async forget() {
      const answer = await api.quiet.patch(`${definition}/status`, 'merge', { status: { storedVersions: [stored] } });
      api.note('forget', answer.status);
    },
    async webhook(step) {
      // Upstream converts in the background into each version that has been used. Coracle does so when it is read.
      if (step.fault) for (const name of served) await api.quiet.get(pathOf(name));
      fault = step.fault;
    },
  };

  try {
    for (const [index, step] of steps.entries()) {
      if (OWN_STEPS[step.do]) {
        watches?.stop();
        await OWN_STEPS[step.do](step, index);
        const isListable = !fault && watched && (await api.quiet.get(pathOf(watched))).status === 200;
        watches = isListable ? await watchCollection(api, pathOf(watched)) : undefined;
        continue;
      }
      if (!['get', 'list'].includes(step.do)) await tick?.();
      const answer = await perform(step);
      if (!['get', 'list'].includes(step.do))
        for (const object of (await watches?.events(answer)) ?? []) remember(object);
    }
  } finally {
    watches?.stop();
    fault = undefined;
    if (watched) await clear(api, pathOf(watched), names());
    await api.quiet.delete(definition);
    await api.quiet.patch(definition, 'merge', { metadata: { finalizers: null } });
  }
}

/** What the families of generated CRDs share. */
export const playing = {
  concurrency: 8,
  ...paced(play),
  async prepare() {
    webhooks = await startWebhookServer();
  },
  finish: () => webhooks.stop(),
};
