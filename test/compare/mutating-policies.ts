import { setTimeout as sleep } from 'node:timers/promises';
import { DEFINITIONS, established, version as versionOf } from './definitions.ts';
import {
  add,
  annotate,
  apply,
  EXPRESSIONS,
  ON_CUSTOM,
  ON_PODS,
  patch,
  SPECS,
  WORDED_OTHERWISE,
} from './mutation-cases.ts';

const rule = (group, resources, version = 'v1', operations = ['*']) => ({
  apiGroups: [group],
  apiVersions: [version],
  operations,
  resources: [resources].flat(),
});
const POD = { spec: { containers: [{ name: 'c', image: 'a:1', env: [{ name: 'A', value: '1' }] }] } };

/** Only what differs from `before`. */
function changes(after, before) {
  if (JSON.stringify(after) === JSON.stringify(before)) return undefined;
  if (!after || !before || typeof after !== 'object') return after ?? null;
  const keys = [...new Set([...Object.keys(after), ...Object.keys(before)])];
  return Object.fromEntries(keys.map((key) => [key, changes(after[key], before[key])]));
}

const gist = ({ status, body: { reason, message, details } }) => ({
  status,
  reason,
  // One of upstream's libraries chooses between two kinds of space.
  message: message?.replaceAll('\u00a0', ' '),
  causes: details?.causes?.map((cause) => (message.includes(cause.message) ? (cause.field ?? '') : cause.message)),
});

/** Puts each policy in force for the objects whose label `case` is its index, and takes it away again after `use`. */
async function underPolicies(api, root, cases, use) {
  const probe = { rules: [rule('', 'serviceaccounts')], mutations: [annotate('probe', "'yes'")] };
  const names = [];
  const post = async (plural, name, spec) => {
    const { status, body } = await api.quiet.post(`${root}/${plural}`, { metadata: { name }, spec });
    if (status !== 201) throw new Error(body.message);
  };
  const labelled = (index, object = {}) => ({
    ...object,
    metadata: { name: 'a', labels: { case: `${index}` }, ...object.metadata },
  });
  try {
    for (const [index, { rules, binding, label = index, ...spec }] of [...cases, probe].entries()) {
      const name = `${api.ns}-${index}`;
      const matchConstraints = {
        resourceRules: rules,
        objectSelector: { matchLabels: label === null ? {} : { case: `${label}` } },
        namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': api.ns } },
      };
      names.push(name);
      await post('mutatingadmissionpolicies', name, { reinvocationPolicy: 'Never', matchConstraints, ...spec });
      await post('mutatingadmissionpolicybindings', name, { policyName: name, ...binding });
    }
    const accounts = `${api.path('v1', 'serviceaccounts')}?dryRun=All`;
    while (!(await api.quiet.post(accounts, labelled(cases.length))).body.metadata?.annotations) await sleep(100);
    await use(labelled);
  } finally {
    for (const name of names) await api.quiet.delete(`${root}/mutatingadmissionpolicybindings/${name}`);
    for (const name of names) await api.quiet.delete(`${root}/mutatingadmissionpolicies/${name}`);
  }
}

/** Notes what each case makes of the creation of `object`. */
function compareCases(api, root, cases, rules, path, object) {
  const specs = Object.values(cases).map((spec) => ({ rules, ...spec }));
  return underPolicies(api, root, specs, async (labelled) => {
    const create = async (index) => {
      const answer = await api.quiet.post(`${path}?dryRun=All`, labelled(index, object));
      const { uid, creationTimestamp, managedFields, ...metadata } = answer.body.metadata;
      const owned = managedFields?.map(({ fieldsV1 }) => fieldsV1);
      return { answer, shown: { ...answer.body, metadata, owned } };
    };
    const plain = (await create('none')).shown;
    for (const [index, name] of Object.keys(cases).entries()) {
      const { answer, shown } = await create(index);
      plain.metadata.labels.case = `${index}`;
      if (WORDED_OTHERWISE.includes(name)) api.note(name, [answer.status, answer.body.reason]);
      else api.note(name, answer.status === 201 ? changes(shown, plain) : gist(answer));
    }
  });
}

export function compareMutatingPolicies(compare, version) {
  const root = `/apis/admissionregistration.k8s.io/${version}`;

  compare('what a mutating policy may say', async (api) => {
    const valid = {
      matchConstraints: { resourceRules: [rule('', 'pods')] },
      reinvocationPolicy: 'Never',
      mutations: [apply('Object{}')],
    };
    const write = async (label, plural, spec) =>
      api.note(label, gist(await api.quiet.post(`${root}/${plural}?dryRun=All`, { metadata: { name: 'a' }, spec })));
    const policy = (label, spec) => write(label, 'mutatingadmissionpolicies', { ...valid, ...spec });
    for (const mutation of EXPRESSIONS)
      await policy((mutation.jsonPatch ?? mutation.applyConfiguration)?.expression ?? '-', { mutations: [mutation] });
    for (const [label, spec] of Object.entries(SPECS)) await policy(label, spec);
    await write('a binding', 'mutatingadmissionpolicybindings', {
      paramRef: {},
      matchResources: { resourceRules: [rule('', 'pods', 'v1', ['DELETE'])] },
    });
  });

  compare('mutations of a pod', async (api) => {
    const pod = { spec: { ...POD.spec, automountServiceAccountToken: false } };
    await compareCases(api, root, ON_PODS, [rule('', 'pods')], api.path('v1', 'pods'), pod);
  });

  compare('mutations of a custom resource', async (api) => {
    const group = `${api.ns}.example.com`;
    const text = { type: 'string' };
    const n = { type: 'integer' };
    const items = { type: 'object', required: ['name'], properties: { name: text, n } };
    const properties = {
      n,
      part: { type: 'object', properties: { a: { ...text, default: 'x' } } },
      keyed: { type: 'array', items, 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['name'] },
      atomic: { type: 'array', items: text },
      free: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true },
    };
    const versions = ['v1', 'v2'].map((name) =>
      versionOf(name, { spec: { type: 'object', properties } }, { storage: name === 'v1' }),
    );
    const spec = { group, scope: 'Namespaced', names: { plural: 'things', kind: 'Thing' }, versions };
    await api.quiet.post(DEFINITIONS, { metadata: { name: `things.${group}` }, spec });
    await api.until(`${DEFINITIONS}/things.${group}`, established);
    const path = api.path(`${group}/v1`, 'things');
    const thing = { apiVersion: `${group}/v1`, kind: 'Thing', spec: { keyed: [{ name: 'a' }] } };
    // Upstream reads new schemas every five seconds.
    await underPolicies(
      api,
      root,
      [{ rules: [rule(group, 'things')], mutations: [apply('Object{}')] }],
      async (labelled) => {
        while ((await api.quiet.post(`${path}?dryRun=All`, labelled(0, thing))).status === 503) await sleep(200);
      },
    );
    const cases = {
      ...ON_CUSTOM,
      'another version': { rules: [rule(group, 'things', 'v2')], mutations: [annotate('a', 'object.apiVersion')] },
    };
    await compareCases(api, root, cases, [rule(group, 'things')], path, thing);
    await api.quiet.delete(`${DEFINITIONS}/things.${group}`);
  });

  compare('parameters of mutations', async (api) => {
    for (const name of ['p', 'q'])
      await api.quiet.post(api.path('v1', 'configmaps'), { metadata: { name, labels: { a: 'b' } }, data: { name } });
    const paramKind = { apiVersion: 'v1', kind: 'ConfigMap' };
    const mutations = [apply("Object{metadata: Object.metadata{annotations: {params.data.name: 'seen'}}}")];
    const bound = (paramRef, spec) => ({
      paramKind,
      mutations,
      binding: { paramRef: paramRef && { parameterNotFoundAction: 'Deny', ...paramRef } },
      ...spec,
    });
    const cases = {
      'by name': bound({ name: 'p' }),
      'by selector': bound({ selector: { matchLabels: { a: 'b' } } }),
      'in a condition': bound(
        { selector: { matchLabels: { a: 'b' } } },
        { matchConditions: [{ name: 'a', expression: "params.data.name == 'q'" }] },
      ),
      missing: bound({ name: 'x' }),
      'missing and allowed': bound({ name: 'x', parameterNotFoundAction: 'Allow' }),
      'missing and ignored': bound({ name: 'x' }, { failurePolicy: 'Ignore' }),
      'not referred to': bound(undefined),
      'of an unknown kind': bound({ name: 'p' }, { paramKind: { apiVersion: 'a.io/v1', kind: 'A' } }),
      'a binding that does not match': {
        mutations: [annotate('a', "'a'")],
        binding: { matchResources: { resourceRules: [rule('', 'pods')] } },
      },
    };
    await compareCases(api, root, cases, [rule('', 'secrets')], api.path('v1', 'secrets'), {});
  });

  compare('mutations of other writes', async (api) => {
    const count = annotate('seen', "object.metadata.?annotations.seen.orValue('') + request.operation.charAt(0)");
    const cases = [
      { rules: [rule('', 'configmaps')], mutations: [count] },
      {
        rules: [rule('apps', 'deployments/scale')],
        label: null,
        mutations: [apply('Object{spec: Object.spec{replicas: 7}}')],
      },
      { rules: [rule('apps', 'deployments/status')], mutations: [patch(add('/status/replicas', '3'))] },
      {
        rules: [rule('autoscaling', 'horizontalpodautoscalers')],
        mutations: [patch(add('/spec/targetCPUUtilizationPercentage', '9'))],
      },
      {
        rules: [rule('autoscaling', 'horizontalpodautoscalers')],
        mutations: [apply('Object{spec: Object.spec{targetCPUUtilizationPercentage: 9}}')],
      },
      { rules: [rule('', 'pods')], mutations: [patch(add('/spec/containers/-', "{'name': 'side', 'image': 'b'}"))] },
      ...['binding', 'eviction'].map((part) => ({
        rules: [rule('', `pods/${part}`)],
        label: null,
        mutations: [annotate('a', "'a'")],
      })),
      { rules: [rule('apps', 'replicasets/scale')], label: null, mutations: [patch(add('/spec/replicas', '7'))] },
      { rules: [rule('', 'pods/attach')], label: null, mutations: [apply("Object{container: 'other'}")] },
      { rules: [rule('', 'pods/exec')], label: null, mutations: [patch(add('/container', "'other'"))] },
    ];
    await underPolicies(api, root, cases, async (labelled) => {
      const note = (label, answer, pick) => api.note(label, answer.status < 300 ? pick(answer.body) : gist(answer));
      const map = api.path('v1', 'configmaps', 'a');
      const typed = labelled(0, { apiVersion: 'v1', kind: 'ConfigMap' });
      await api.patch(`${map}?fieldManager=a`, 'apply', typed);
      await api.patch(map, 'merge', { data: { a: 'b' } });
      await api.delete(map);

      const labels = { a: 'b' };
      const spec = { selector: { matchLabels: labels }, template: { metadata: { labels }, ...POD } };
      await api.quiet.post(api.path('apps/v1', 'deployments'), labelled(2, { spec }));
      for (const part of ['scale', 'status'])
        note(part, await api.quiet.patch(api.path('apps/v1', 'deployments', 'a', part), 'merge', {}), (body) => [
          body.spec.replicas,
          body.status,
        ]);

      const autoscaler = {
        spec: { maxReplicas: 2, scaleTargetRef: { kind: 'Deployment', name: 'a', apiVersion: 'apps/v1' } },
      };
      for (const index of [3, 4]) {
        const path = `${api.path('autoscaling/v2', 'horizontalpodautoscalers')}?dryRun=All`;
        note('an equivalent version', await api.quiet.post(path, labelled(index, autoscaler)), (body) => body.spec);
      }

      note('the built-in plugins run again', await api.quiet.post(api.path('v1', 'pods'), labelled(5, POD)), (body) =>
        body.spec.containers.map(({ volumeMounts }) => volumeMounts?.length),
      );
      const bodies = {
        exec: undefined,
        attach: undefined,
        binding: { target: { name: 'n' } },
        eviction: { apiVersion: 'policy/v1', kind: 'Eviction' },
      };
      for (const [part, body] of Object.entries(bodies)) {
        const path = `${api.path('v1', 'pods', 'a', part)}?command=a&stdout=true`;
        note(part, await api.quiet.post(path, body && { ...body, metadata: { name: 'a' } }), ({ status }) => status);
      }
      await api.quiet.post(api.path('apps/v1', 'replicasets'), labelled('none', { spec }));
      note(
        'a patched scale',
        await api.quiet.patch(api.path('apps/v1', 'replicasets', 'a', 'scale'), 'merge', {}),
        (body) => body.spec,
      );
    });
  });
}
