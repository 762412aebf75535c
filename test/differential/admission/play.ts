// Plays steps under a sequence's own webhooks and policy, and notes the reviews that the webhooks get at each.
import { setTimeout as sleep } from 'node:timers/promises';
import { annotate } from '../../compare/mutation-cases.ts';
import { patchOf } from '../../harness/webhook-server.ts';
import { playOnCollection } from '../play/collection.ts';

const ROOT = '/apis/admissionregistration.k8s.io/v1';
const ALLOWED = { allowed: true };

const setting = (field, value) => (request) =>
  request.object
    ? patchOf({ op: 'add', path: `/metadata/${field}`, value: value(request.object.metadata ?? {}) })
    : ALLOWED;

const BEHAVIOURS = {
  allow: () => ALLOWED,
  warn: ({ operation }) => ({ allowed: true, warnings: [`seen ${operation}`] }),
  denySome: ({ object, oldObject }) =>
    (object ?? oldObject)?.metadata?.labels?.c === '2'
      ? { allowed: false, status: { code: 403, message: 'no' } }
      : ALLOWED,
  crash: (_, response) => void response.writeHead(500).end('broken'),
  label: setting('labels', ({ labels }) => ({ ...labels, a: '1' })),
  badLabel: setting('labels', ({ labels }) => ({ ...labels, 'a b': '1' })),
  dropLabels: setting('labels', () => ({})),
  annotate: setting('annotations', ({ annotations, labels }) => ({
    ...annotations,
    labels: Object.keys(labels ?? {})
      .sort()
      .join(),
  })),
  finalizer: setting('finalizers', ({ finalizers }) => [...new Set([...(finalizers ?? []), 'x.io/hook'])]),
  dropManagers: setting('managedFields', () => []),
  move: setting('namespace', () => 'default'),
  // Upstream stores what an apply creates under the name in the URL, whatever the object's own name has become.
  rename: (request) => (request.oldObject ? setting('name', ({ name }) => `${name}x`)(request) : ALLOWED),
  unknownField: ({ object }) => (object ? patchOf({ op: 'add', path: '/unknown', value: 1 }) : ALLOWED),
  badPatch: () => patchOf({ op: 'replace', path: '/no/such', value: 1 }),
};

/** Each part also warns of a ConfigMap with the label `probe`, which shows when upstream has taken it up. */
const PROBE = {
  objectSelector: { matchLabels: { probe: 'yes' } },
  rules: [{ operations: ['CREATE'], apiGroups: [''], apiVersions: ['v1'], resources: ['configmaps'] }],
};

const NO_PROBE = { key: 'probe', operator: 'DoesNotExist' };

/** The selector, narrowed so that the probe meets only what is meant for it. */
const sparingProbe = (selector = {}) =>
  selector === PROBE.objectSelector
    ? selector
    : { ...selector, matchExpressions: [...(selector.matchExpressions ?? []), NO_PROBE] };

function configurationsOf({ mutating, validating, policy, mutatingPolicy }, id, serve) {
  const namespaceSelector = {
    matchExpressions: [
      { key: 'kubernetes.io/metadata.name', operator: 'In', values: [id, `${id}-a`, `${id}-a2`, `${id}-a3`] },
    ],
  };
  const webhooks = (type, list) =>
    [{ ...PROBE, does: 'probe', admissionReviewVersions: ['v1'] }, ...list].map(({ does, ...webhook }, index) => {
      const name = `${type}-${index}.example.com`;
      return {
        ...webhook,
        name,
        namespaceSelector,
        objectSelector: sparingProbe(webhook.objectSelector),
        sideEffects: 'None',
        clientConfig: serve(name, does),
      };
    });
  const narrowed = ({ matchConstraints, ...spec }) => ({
    ...spec,
    matchConstraints: {
      ...matchConstraints,
      namespaceSelector,
      objectSelector: sparingProbe(matchConstraints.objectSelector),
    },
  });
  const bound = (name, { actions, ...spec }) => [
    [`${ROOT}/validatingadmissionpolicies`, name, { spec: narrowed(spec) }],
    [`${ROOT}/validatingadmissionpolicybindings`, name, { spec: { policyName: name, validationActions: actions } }],
  ];
  const boundToMutate = (name, spec) => [
    [`/apis/${mutatingPolicy.api}/mutatingadmissionpolicies`, name, { spec: narrowed(spec) }],
    [`/apis/${mutatingPolicy.api}/mutatingadmissionpolicybindings`, name, { spec: { policyName: name } }],
  ];
  const probing = {
    actions: ['Warn'],
    matchConstraints: { objectSelector: PROBE.objectSelector, resourceRules: PROBE.rules },
    validations: [{ expression: 'false', message: 'probe' }],
  };
  const marking = {
    matchConstraints: probing.matchConstraints,
    reinvocationPolicy: 'Never',
    mutations: [annotate('probe', "'yes'")],
  };
  return [
    [`${ROOT}/mutatingwebhookconfigurations`, id, { webhooks: webhooks('mutating', mutating) }],
    [`${ROOT}/validatingwebhookconfigurations`, id, { webhooks: webhooks('validating', validating) }],
    ...(policy ? [...bound(id, policy), ...bound(`${id}-probe`, probing)] : []),
    ...(mutatingPolicy ? [...boundToMutate(id, mutatingPolicy.spec), ...boundToMutate(`${id}-probe`, marking)] : []),
  ];
}

async function untilWarned(api, count, isMarked) {
  const probe = { metadata: { name: 'probe', labels: { probe: 'yes' } } };
  for (let tries = 0; tries < 1000; tries++, await sleep(30)) {
    const { warnings, body } = await api.quiet.post(`${api.path('v1', 'configmaps')}?dryRun=All`, probe);
    if (warnings.length === count && (!isMarked || body.metadata?.annotations)) return;
  }
  throw new Error('the webhooks and the policy never took effect');
}

export async function playUnderAdmission(sequence, api, server, tick) {
  const reviews = [];
  const serve = (name, does) =>
    server.serve(`${api.ns}/${name}`, (request, response) => {
      if (does === 'probe') return { allowed: true, warnings: [`probe ${name}`] };
      // Upstream's administrator has a token, and Coracle's a certificate.
      reviews.push({ name, request: { ...request, uid: undefined, userInfo: undefined } });
      return BEHAVIOURS[does](request, response);
    });
  const configurations = configurationsOf(sequence, api.ns, serve);
  // Validating webhooks are called all at once.
  const order = ({ name }) => (name.startsWith('validating') ? name : '');
  const unregister = async () => {
    for (const [path, name] of configurations) await api.quiet.delete(`${path}/${name}`);
  };
  try {
    for (const [path, name, fields] of configurations) {
      const { status, body } = await api.quiet.post(path, { metadata: { name }, ...fields });
      if (status !== 201) throw new Error(body.message);
    }
    await untilWarned(api, sequence.policy ? 3 : 2, sequence.mutatingPolicy);
    await playOnCollection(
      sequence,
      api,
      () => {
        if (reviews.length)
          api.note(
            'reviews',
            reviews.splice(0).sort((a, b) => order(a).localeCompare(order(b))),
          );
      },
      tick,
    );
  } finally {
    await unregister();
  }
}
