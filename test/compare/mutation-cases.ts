// What mutating policies are compared on. Each case is the `spec` of a policy, less what it matches.

export const apply = (expression) => ({ patchType: 'ApplyConfiguration', applyConfiguration: { expression } });
export const patch = (...operations) => ({ patchType: 'JSONPatch', jsonPatch: { expression: `[${operations}]` } });
export const add = (path, value) => `JSONPatch{op: 'add', path: '${path}', value: ${value}}`;
export const annotate = (key, value) => apply(`Object{metadata: Object.metadata{annotations: {'${key}': ${value}}}}`);

const inSpec = (fields) => apply(`Object{spec: Object.spec{${fields}}}`);
const container = (fields) => inSpec(`containers: [Object.spec.containers{${fields}}]`);
const only = (...mutations) => ({ mutations });
const fails = annotate('a', 'object.missing');
const DIGITS = '[0,1,2,3,4,5,6,7,8,9]';
const costly = (depth) => `${DIGITS}.all(x, `.repeat(depth).concat('x >= 0', ')'.repeat(depth));

/** Checked only as the policy is written. */
export const EXPRESSIONS = [
  ...['', ' ', '1', '{}', 'object', 'null', 'Object{}', ' Object.spec{} ', '[Object{}]', 'Objects{}', 'Object'].map(
    apply,
  ),
  ...[
    '.Object{}',
    'Object{a: 1, a: 2}',
    "Object{'a': 1}",
    'Object{a}',
    'Object{,}',
    'Object{?a: 1}',
    'Object{a: params}',
    'Object{a: variables.x}',
    'Object{a: Object.spec}',
    'Object{a: Object}',
    'Object{a: JSONPatch}',
    'Object{a: Object.spec{}.b.c}',
    "Object{a: [1, 'a']}",
    'Object{a: [Object.a{}, Object.b{}]}',
    'Object{a: Object.a{} == Object.b{}}',
    "Object{a: authorizer.path('/').check('get').allowed()}",
    'Object{a: jsonpatch.escapeKey(1)}',
    "Object{a: int('x')}",
    'true ? Object{} : null',
    'Object{namespace: 1, if: 2}',
  ].map(apply),
  patch(),
  patch('1'),
  patch('object'),
  patch('JSONPatch{}'),
  patch('JSONPatch{op: 1}'),
  patch('JSONPatch{other: 1}'),
  patch('JSONPatch{op: null}'),
  patch("JSONPatch{?op: optional.of('a'), ?path: optional.of(1)}"),
  patch('JSONPatch{op: JSONPatch{}.path, from: JSONPatch{}.other}'),
  patch('JSONPatch.a{}'),
  { patchType: 'JSONPatch', jsonPatch: { expression: 'JSONPatch{}' } },
  { patchType: 'JSONPatch', jsonPatch: {}, applyConfiguration: {} },
  { patchType: 'ApplyConfiguration', jsonPatch: {} },
  { patchType: 'JSONPatch' },
  { patchType: 'Other' },
  {},
];

export const SPECS = {
  'no mutations': { mutations: [] },
  'no reinvocation policy': { reinvocationPolicy: undefined },
  'unknown policies': { reinvocationPolicy: 'x', failurePolicy: 'x' },
  'no constraints': { matchConstraints: undefined },
  'no rules': { matchConstraints: {} },
  deletion: {
    matchConstraints: {
      resourceRules: [{ operations: ['DELETE', 'x'] }],
      excludeResourceRules: [{ operations: ['DELETE'] }],
    },
  },
  'an object in a variable': { variables: [{ name: 'a', expression: 'Object.spec{}' }] },
  'an escape in a variable': { variables: [{ name: 'a', expression: "jsonpatch.escapeKey('a')" }] },
  'an object in a condition': { matchConditions: [{ name: 'a', expression: 'Object{} == Object{}' }] },
  'a variable in a condition': {
    variables: [{ name: 'a', expression: 'true' }],
    matchConditions: [{ name: 'a', expression: 'variables.a' }],
  },
  'params in a condition': { matchConditions: [{ name: 'a', expression: 'params == null' }] },
  'a bad paramKind': { paramKind: { apiVersion: 'a/b/c' } },
};

export const ON_PODS = {
  nothing: only(apply('Object{}')),
  'a sidecar gets defaults': only(container("name: 'side', image: 'b:1'")),
  'a container is merged': only(container("name: 'c', env: [Object.spec.containers.env{name: 'B', value: '2'}]")),
  'defaults come between mutations': only(
    container("name: 'side', image: 'b'"),
    annotate('a', "object.spec.containers.map(c, c.imagePullPolicy).join(',')"),
  ),
  'an atomic list': only(container("name: 'c', args: ['x']")),
  'an atomic map': only(inSpec("nodeSelector: {'a': 'b'}")),
  'an empty atomic list': only(inSpec('tolerations: []')),
  'an atomic struct': only(inSpec("imagePullSecrets: [Object.spec.imagePullSecrets{name: 'a'}]")),
  'an empty keyed list': only(inSpec('containers: []')),
  'a set': only(apply("Object{metadata: Object.metadata{finalizers: ['a.io/b']}}")),
  'no key': only(container("image: 'b'")),
  'a repeated key': only(inSpec("containers: [Object.spec.containers{name: 'a'}, Object.spec.containers{name: 'a'}]")),
  'an unknown field': only(inSpec('other: 1')),
  'a number for text': only(inSpec('hostname: 1')),
  'text for a number': only(inSpec("activeDeadlineSeconds: '1'")),
  'a double': only(inSpec('activeDeadlineSeconds: 2.0')),
  'a fraction': only(inSpec('activeDeadlineSeconds: 2.5')),
  'a uint': only(inSpec('activeDeadlineSeconds: 2u')),
  'a null': only(inSpec('restartPolicy: null')),
  'a duration': only(inSpec("hostname: duration('1s')")),
  bytes: only(inSpec("hostname: b'ab'")),
  optionals: only(inSpec('?hostname: object.metadata.?name, ?subdomain: object.metadata.?missing')),
  'a bad quantity': only(container("name: 'c', resources: Object.spec.containers.resources{limits: {'cpu': 'x'}}")),
  'a quantity': only(container("name: 'c', resources: Object.spec.containers.resources{limits: {'cpu': '0.5'}}")),
  'a wrong type name': only(apply("Object{spec: Object.status{hostname: 'a'}}")),
  'a wrong type name in a list': only(inSpec("containers: [Object.spec.other{name: 'c'}]")),
  'a map for an object': only(apply("Object{spec: {'hostname': 'a'}}")),
  'maps in a map': only(apply("Object{metadata: {'annotations': {'a': 'b'}}}")),
  'maps in a list': only(inSpec("containers: [{'name': 'side', 'image': 'b'}]")),
  'keys that are numbers': only(apply("Object{metadata: Object.metadata{annotations: {1: 'b'}}}")),
  'a part of the object': only(apply('Object{metadata: Object.metadata{annotations: object.metadata.labels}}')),
  'a comprehension': only(
    inSpec("containers: object.spec.containers.map(c, Object.spec.containers{name: c.name, workingDir: '/w'})"),
  ),
  'joined lists': only(
    inSpec(
      "containers: [Object.spec.containers{name: 'a', image: 'a'}] + [Object.spec.containers{name: 'b', image: 'b'}]",
    ),
  ),
  'another kind': only(apply("Object{kind: 'Secret', apiVersion: 'v2'}")),
  'an invalid result': only(inSpec("hostname: 'A B'")),
  'a field of a literal': only(annotate('a', "Object.a{b: 'c'}.b + string(has(Object.a{}.b)) + JSONPatch{op: 'x'}.op")),
  'a missing field of a literal': only(annotate('a', 'string(Object.a{}.b == null) + JSONPatch{}.op')),
  'equal literals': only(annotate('a', 'string(Object.a{b: 1} == Object.a{b: 1}) + string(dyn(Object.a{}) == {})')),
  'the request': only(annotate('a', 'request.operation + string(oldObject == null) + namespaceObject.status.phase')),
  'the authorizer': only(annotate('a', "string(authorizer.requestResource.check('create').allowed())")),

  'no operations': only({
    patchType: 'JSONPatch',
    jsonPatch: { expression: 'false ? [JSONPatch{}] : [JSONPatch{}].filter(x, false)' },
  }),
  'operations or none': only({ patchType: 'JSONPatch', jsonPatch: { expression: 'false ? [JSONPatch{}] : []' } }),
  'a null for an object': only(apply('false ? Object{} : null')),
  'an added container': only(patch(add('/spec/containers/-', "Object.spec.containers{name: 'side', image: 'b'}"))),
  'an added list': only(patch(add('/spec/containers/0/args', "['a', 'b']"), add('/spec/nodeSelector', "{'a': 'b'}"))),
  'nested values': only(
    patch(
      add(
        '/spec/containers/-',
        "Object.spec.containers{name: 'i', image: 'b', args: ['a'], env: [Object.spec.containers.env{name: 'A'}], resources: Object.spec.containers.resources{limits: {'cpu': '1'}}}",
      ),
    ),
  ),
  'an added list of maps': only(patch(add('/spec/tolerations', "[{'operator': 'Exists'}]"))),
  'maps in an added object': only(patch(add('/spec/dnsConfig', "Object.spec.dnsConfig{options: [{'name': 'a'}]}"))),
  'a null in an added object': only(patch(add('/spec/dnsConfig', 'Object.spec.dnsConfig{options: null}'))),
  'an escaped key': only(
    patch("JSONPatch{op: 'add', path: '/metadata/labels/' + jsonpatch.escapeKey('a.io/b'), value: 'c'}"),
    annotate('a', "jsonpatch.escapeKey('~/~1')"),
  ),
  'copy, move, replace and remove': only(
    patch(
      "JSONPatch{op: 'copy', from: '/metadata/name', path: '/spec/hostname'}",
      "JSONPatch{op: 'move', from: '/spec/hostname', path: '/spec/subdomain'}",
      "JSONPatch{op: 'replace', path: '/spec/containers/0/image', value: 'b'}",
      "JSONPatch{op: 'remove', path: '/spec/containers/0/env'}",
      "JSONPatch{op: 'remove', path: '/spec/restartPolicy'}",
    ),
  ),
  'a test that holds': only(patch("JSONPatch{op: 'test', path: '/kind', value: 'Pod'}", add('/spec/hostname', "'a'"))),
  'a test that fails': only(patch(add('/spec/hostname', "'a'"), "JSONPatch{op: 'test', path: '/kind', value: 'x'}")),
  'a test of a missing key': only(patch("JSONPatch{op: 'test', path: '/x', value: 'x'}")),
  'a test of a missing parent': only(patch("JSONPatch{op: 'test', path: '/x/y', value: 'x'}")),
  'a test past the end': only(patch("JSONPatch{op: 'test', path: '/spec/containers/5', value: 'x'}")),
  ...Object.fromEntries(
    ['add', 'remove', 'replace', 'move', 'copy'].flatMap((op) =>
      ['/x/y', '/spec/hostname', '/spec/containers/5', '/spec/containers/x'].map((path) => [
        `${op} at ${path}`,
        only(patch(`JSONPatch{op: '${op}', path: '${path}', from: '${path}', value: 'a'}`)),
      ]),
    ),
  ),
  'a move to nowhere': only(patch("JSONPatch{op: 'move', from: '/kind', path: '/x/y'}")),
  'a copy to nowhere': only(patch("JSONPatch{op: 'copy', from: '/kind', path: '/x/y'}")),
  'a move from nothing': only(patch("JSONPatch{op: 'move', path: '/x'}")),
  'an unknown operation': only(patch("JSONPatch{op: 'x', path: '/x'}")),
  'no path': only(patch("JSONPatch{op: 'add', value: 1}")),
  'no value': only(patch("JSONPatch{op: 'add', path: '/spec/hostname'}")),
  'a path that is a number': only(patch("JSONPatch{op: 'add', path: dyn(1)}")),
  'an added unknown field': only(patch(add('/spec/other', '1'))),
  'an added number for text': only(patch(add('/spec/hostname', '1'))),
  'an added null': only(patch(add('/spec/restartPolicy', 'null'))),
  'an added large number': only(patch(add('/spec/activeDeadlineSeconds', '9007199254740993'))),
  'added scalars': only(
    patch(
      add(
        '/metadata/annotations',
        "{'a': dyn(b'ab'), 'b': dyn(duration('90s')), 'c': dyn(timestamp('2020-01-01T00:00:00Z'))}",
      ),
    ),
  ),
  'an added quantity': only(patch(add('/spec/hostname', "quantity('1')"))),
  'an added optional': only(patch(add('/spec/hostname', "optional.of('a')"))),
  'an added part of the object': only(patch(add('/spec/nodeSelector', 'object.metadata.labels'))),
  'added keys that are numbers': only(patch(add('/spec/nodeSelector', "{1: 'a'}"))),
  'an added wrong type name': only(patch(add('/spec/os', 'Object.a{name: Object.b{}}'))),
  'a replaced kind': only(patch(add('/kind', "'Other'"))),

  'an error': only(fails, annotate('b', "'b'")),
  'two errors': only(fails, patch(add('/a', '1 / 0'))),
  'an ignored error': { failurePolicy: 'Ignore', mutations: [annotate('b', "'b'"), fails, annotate('c', "'c'")] },
  'an ignored unknown field': { failurePolicy: 'Ignore', mutations: [patch(add('/spec/other', '1'))] },
  'a false condition': { matchConditions: [{ name: 'a', expression: 'false' }], mutations: [fails] },
  'a failing condition': {
    matchConditions: [{ name: 'a', expression: 'object.missing' + ' == 1' }],
    mutations: [fails],
  },
  'the namespace in a condition': {
    matchConditions: [{ name: 'a', expression: "namespaceObject.metadata.name != ''" }],
    mutations: [annotate('a', "'a'")],
  },
  'variables are read again for each mutation': {
    variables: [
      { name: 'count', expression: 'size(object.metadata.?annotations.orValue({}))' },
      { name: 'text', expression: 'string(variables.count)' },
      { name: 'unused', expression: 'object.missing' },
    ],
    mutations: [annotate('a', 'variables.text'), annotate('b', 'variables.text')],
  },
  'a failing variable': {
    variables: [{ name: 'a', expression: 'object.missing' }],
    mutations: [annotate('a', 'variables.a')],
  },
  'a costly expression': only(annotate('a', `string(${costly(5)})`)),
  'too costly an expression': only(annotate('a', `string(${costly(6)})`)),
  ...Object.fromEntries(
    ['Never', 'IfNeeded'].map((reinvocationPolicy) => [
      `reinvoked ${reinvocationPolicy}`,
      { reinvocationPolicy, mutations: [annotate('a', "object.metadata.?annotations.a.orValue('') + 'x'")] },
    ]),
  ),
};

export const ON_CUSTOM = {
  'a field': only(inSpec('n: 2')),
  'defaults afterwards': only(inSpec('part: Object.spec.part{}'), annotate('a', "object.spec.part.?a.orValue('none')")),
  'a keyed list': only(inSpec("keyed: [Object.spec.keyed{name: 'b'}, Object.spec.keyed{name: 'a', n: 1}]")),
  'an atomic list': only(inSpec("atomic: ['b']")),
  'untyped fields': only(inSpec("free: Object.spec.free{a: Object.spec.free.a{b: 1}, list: ['a']}")),
  'an unknown field': only(inSpec('other: 1')),
  'an added unknown field': only(patch(add('/spec/other', '1')), annotate('a', 'string(has(object.spec.other))')),
  'an added wrong type': only(patch(add('/spec/n', "'a'"))),
  'added numbers': only(patch(add('/spec/free', "{'a': dyn(1.5), 'b': dyn(2u), 'c': dyn(9007199254740993)}"))),
  'an added part': only(patch(add('/spec/part', 'Object.spec.part{}'))),
  'no kind': only(patch("JSONPatch{op: 'remove', path: '/kind'}")),
};

/** Upstream prints Go's view of the value that it cannot use. */
export const WORDED_OTHERWISE = [
  'no kind',
  'a uint',
  'a null',
  'a duration',
  'bytes',
  'maps in a map',
  'maps in a list',
  'keys that are numbers',
];
