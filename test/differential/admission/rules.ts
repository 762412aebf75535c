// Random webhooks and policies for one kind. A webhook's `does` names its behaviour in play.ts.
import { add, annotate, apply, patch } from '../../compare/mutation-cases.ts';

const OPERATIONS = [['*'], ['*'], ['*'], ['CREATE'], ['UPDATE'], ['DELETE'], ['CREATE', 'UPDATE']];
const MUTATIONS = ['allow', 'label', 'label', 'annotate', 'finalizer', 'dropLabels', 'unknownField', 'denySome'];
const JUDGEMENTS = ['allow', 'allow', 'warn', 'warn', 'denySome', 'denySome'];
const RARE = ['crash', 'move', 'rename', 'badPatch', 'dropManagers', 'badLabel'];

const CONDITIONS = [
  "request.operation != 'UPDATE'",
  'object != null && has(object.metadata.labels)',
  "!has(request.subResource) || request.subResource != 'status'",
  "object.metadata.labels['a'] == '1'",
  "request.name != 'b'",
  '!request.dryRun',
];
const VALIDATIONS = [
  "object == null || !has(object.metadata.labels) || !('c' in object.metadata.labels)",
  "oldObject == null || !has(oldObject.metadata.finalizers) || request.operation != 'DELETE'",
  "object.metadata.?labels.b.orValue('') != '2'",
  "request.name != ''",
  'oldObject == null || object == null || object.metadata.?annotations == oldObject.metadata.?annotations',
  'false',
];
/** Each shows a part of the request in the message. */
const MESSAGES = [
  "request.operation + ' ' + request.kind.kind + ' ' + request.kind.version + ' ' + request.requestKind.version",
  "request.?name.orValue('-') + ' ' + request.?namespace.orValue('-') + ' ' + request.?subResource.orValue('-')",
  "request.options.kind + ' ' + request.options.?fieldManager.orValue('-') + ' ' + string(request.dryRun)",
  "object.apiVersion + ' ' + string(object.metadata.?generation.orValue(0))",
  'namespaceObject.metadata.name',
];

function matchOf({ pick, chance }, resources) {
  const { group, version, plural } = pick(...resources);
  const rule = {
    operations: pick(...OPERATIONS),
    apiGroups: [group],
    apiVersions: [pick(version, version, '*')],
    resources: pick(
      [plural],
      [plural, `${plural}/*`],
      [plural, `${plural}/*`],
      [`${plural}/status`, `${plural}/scale`],
    ),
    scope: chance(0.15) ? pick('Namespaced', 'Cluster') : undefined,
  };
  const objectSelector = pick(
    { matchLabels: { a: '1' } },
    { matchExpressions: [{ key: 'b', operator: 'DoesNotExist' }] },
  );
  return {
    rule,
    matchPolicy: chance(0.2) ? 'Exact' : undefined,
    objectSelector: chance(0.25) ? objectSelector : undefined,
  };
}

const commonOf = ({ pick, chance }) => ({
  failurePolicy: chance(0.4) ? 'Ignore' : undefined,
  matchConditions: chance(0.2) ? [{ name: 'c', expression: pick(...CONDITIONS) }] : undefined,
});

export function randomWebhook(random, resources, mutating, index) {
  const { pick, chance } = random;
  const { rule, ...match } = matchOf(random, resources);
  // Validating webhooks are called all at once, and of two refusals the quicker wins.
  const mayRefuse = mutating || index === 0;
  const does = chance(0.12) ? pick(...RARE) : pick(...(mutating ? MUTATIONS : JUDGEMENTS));
  return {
    does: mayRefuse ? does : pick('allow', 'warn'),
    rules: [rule],
    ...match,
    ...commonOf(random),
    reinvocationPolicy: mutating && chance(0.4) ? 'IfNeeded' : undefined,
    admissionReviewVersions: [chance(0.1) ? 'v1beta1' : 'v1'],
  };
}

export function randomPolicy(random, resources) {
  const { pick, chance } = random;
  const { rule, ...match } = matchOf(random, resources);
  const expression = pick(...VALIDATIONS);
  return {
    actions: expression === 'false' ? ['Warn'] : pick(['Deny'], ['Deny', 'Audit'], ['Warn']),
    ...commonOf(random),
    matchConstraints: { resourceRules: [rule], ...match },
    validations: [
      {
        expression,
        messageExpression: chance(0.8) ? pick(...MESSAGES) : undefined,
        reason: chance(0.3) ? 'Forbidden' : undefined,
      },
    ],
  };
}

const inMetadata = (field, value) => apply(`Object{metadata: Object.metadata{${field}: ${value}}}`);
const PATCHES = [
  inMetadata('labels', "{'a': '1'}"),
  inMetadata('labels', "{'a b': '1'}"),
  inMetadata('finalizers', "['x.io/policy']"),
  annotate('seen', "object.metadata.?annotations.seen.orValue('') + request.operation.charAt(0)"),
  annotate('labels', 'string(size(object.metadata.labels))'),
  annotate('version', "object.apiVersion + ' ' + request.requestKind.version"),
  apply('Object{spec: Object.spec{n: 3}}'),
  patch(add('/metadata/labels/b', "'1'")),
  patch(add('/metadata/annotations', '{}')),
  patch("JSONPatch{op: 'remove', path: '/metadata/labels'}"),
  patch("JSONPatch{op: 'test', path: '/metadata/name', value: 'a'}", add('/metadata/labels', "{'c': '2'}")),
  patch(add('/unknown', '1')),
];

/** A sequence has one at most, since upstream runs them in any order. */
export function randomMutatingPolicy(random, resources) {
  const { rule, ...match } = matchOf(random, resources);
  return {
    ...commonOf(random),
    matchConstraints: {
      resourceRules: [{ ...rule, operations: rule.operations[0] === 'DELETE' ? ['*'] : rule.operations }],
      ...match,
    },
    reinvocationPolicy: random.pick('Never', 'IfNeeded'),
    mutations: Array.from({ length: random.pick(1, 1, 2, 3) }, () => random.pick(...PATCHES)),
  };
}
