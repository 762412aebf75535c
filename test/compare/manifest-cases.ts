// Files for `kubectl apply -f` and for `manifests`. A list is one file's successive contents, each applied in turn.
const yaml = (kind, rest = '', metadata = '', apiVersion = 'v1') =>
  `apiVersion: ${apiVersion}\nkind: ${kind}\nmetadata:\n  name: a\n${metadata}${rest}`;
const map = (rest, metadata) => yaml('ConfigMap', rest, metadata);
const other = map('').replace('name: a', 'name: b');
const json = (name = 'a', rest = '') => `{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"${name}"}${rest}}`;
const labelled = (fields) => `{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"a",${fields}}}`;
const list = (kind, items) => `apiVersion: v1\nkind: ${kind}\nitems: ${items}\n`;
const wide = (text) => Buffer.from(text, 'utf16le');
const deployment = (container, spec = '') =>
  yaml(
    'Deployment',
    `spec:\n${spec}  selector: {matchLabels: {a: b}}\n  template:\n    metadata: {labels: {a: b}}\n    spec: {containers: [{name: c, image: c, ${container}}]}\n`,
    '',
    'apps/v1',
  );
const service = (spec) => yaml('Service', `spec: {clusterIP: None, ${spec}}\n`);
const env = (...pairs) => `env: [${pairs.map(([name, value]) => `{name: ${name}, value: v${value}}`)}]`;
const withVolume = (source) => deployment('').replace('{containers', `{volumes: [{name: v, ${source}}], containers`);
const note = (rest) => yaml('Note', rest, '', 'files.example.com/v1');

export const MANIFEST_CASES = {
  'YAML files': {
    'a bracket under its key': yaml('ServiceAccount', 'secrets: [\n  {name: b}\n]\n'),
    'a label twice': map('', '  labels:\n    a: b\n    a: c\n'),
    'a field twice': map('data: {a: b}\ndata: {c: d}\n'),
    'a merge and an override': map('data:\n  <<: *base\n  a: c\n', '  labels: &base {a: b, d: e}\n'),
    'an anchor of another document': `${map('data: &x {a: b}\n')}---\n${other}data: *x\n`,
    'empty documents': `---\n---\n# note\n---\nnull\n---\n${map('')}--- # note\n~\n---\n`,
    'an empty mapping': `${map('')}---\n{}\n`,
    'a text document': `${map('')}---\nword\n`,
    'a list at the top': `- ${json()}\n`,
    'nothing at all': '',
    'only a comment': '# note\n',
    'content on the separator': `--- ${json()}\n`,
    'a long separator': `${map('')}-----\n${other}`,
    'a separator with a comment against it': `${map('')}---# note\n${other}`,
    'a first separator with a comment against it': `---# note\n${other}`,
    'a separator in quotes': map('data:\n  a: "b\n---\n  c"\n'),
    'an end marker': `${map('')}...\n---\n${other}...\n`,
    'an end marker alone': `${map('')}...\n${other}`,
    'a directive': `%YAML 1.1\n---\n${map('')}`,
    'no separator': map('data: {a: b}\n') + other,
    'all indented': map('').replace(/^(?=.)/gm, '    '),
    'no last line break': map('data:\n  a: |\n    b'),
    'a Markdown fence': `\`\`\`yaml\n${map('')}\`\`\`\n`,
    'no-break spaces': map('data:\n\u00a0\u00a0a: b\n'),
    'a no-break space in a value': map('data: {a: b\u00a0c}\n'),
  },
  'JSON files': {
    'a stream': `${json()}\n${json('b')}${json('c')}`,
    'a trailing comma': json('a', ',"data":{"a":"b",},'),
    'a trailing comma in the second': `${json()}\n${json('b', ',')}`,
    'a trailing comma in the first': `${json('a', ',')}\n${json('b')}`,
    'a trailing comma in the third': `${json()}\n${json('b')}\n${json('c', ',')}`,
    'commas between': `${json()},\n${json('b')}`,
    'an array': `[${json()}]`,
    'separators between': `${json()}\n---\n${json('b')}\n---\n${json('c')}\n`,
    'then YAML': `${json()}\n---\n${other}`,
    'then YAML at once': `${json()}\n${other}`,
    'then indented YAML': `${json()}\n${other.replace(/^(?=.)/gm, '  ')}`,
    'a stream and then YAML': `${json('c')}\n${json()}\n---\n${other}`,
    'then null': `${json()} null ${json('b')}`,
    'then a comment': `${json()}\n# note\n`,
    'then a brace': `${json()}}\n`,
    'escapes that YAML lacks': json('a', ',"data":{"a":"\\/\\ud83d\\ude00"}'),
    'a label twice': labelled('"labels":{"a":"b","a":"c"}'),
    'an annotation twice': labelled('"annotations":{"a":"b","a":"c"}'),
    'a field twice': json('a', ',"data":{"a":"b"},"data":{"c":"d","c":"e"}'),
    'a whole number with a fraction': `{"apiVersion":"v1","kind":"Service","metadata":{"name":"a"},"spec":{"clusterIP":"None","ports":[{"port":80.0}]}}`,
    'cut off': json().slice(0, -1),
    'a comment of JavaScript': `// note\n${json()}`,
  },
  'files as Windows saves them': {
    CRLF: `${map('data:\n  a: |\n    b\n    c\n')}---\n${other}`.replaceAll('\n', '\r\n'),
    'CR alone': `${map('')}---\n${other}`.replaceAll('\n', '\r'),
    'a mark': `\ufeff---\n${map('data: {a: é}\n')}`,
    'a mark before a stream': `\ufeff${json()}\r\n${json('b')}`,
    'files with marks, joined': `\ufeff${map('')}---\n\ufeff${other}`,
    'UTF-16LE': wide(`\ufeff${map('data: {a: é}\r\n')}---\r\n${other}`),
    'UTF-16BE': wide(`\ufeff${json('a', ',"data":{"a":"é"}')}`).swap16(),
    'UTF-16 without a mark': wide(map('')),
    'Latin-1': Buffer.from(map('data: {a: é}\n'), 'latin1'),
    'Latin-1 in a comment': Buffer.from(`# é\n${map('')}`, 'latin1'),
    'Latin-1 in JSON': Buffer.from(json('a', ',"data":{"a":"é"}'), 'latin1'),
  },
  lists: {
    'a List': list('List', `[${json()}, ${json('b')}]`),
    'a List in a List': list('List', `[{apiVersion: v1, kind: List, items: [${json()}]}]`),
    'a typed list': list('ConfigMapList', '[{metadata: {name: a}}]'),
    'a typed list with another kind': list('SecretList', `[${json()}]`),
    'an item with only a kind': list('ConfigMapList', '[{kind: ConfigMap, metadata: {name: a}}]'),
    'an item without a kind': list('List', '[{metadata: {name: a}}]'),
    'a null item': list('List', `[null, ${json()}]`),
    'no items': list('List', '[]'),
    'no items beside an object': `${list('List', '[]')}---\n${map('')}`,
    'null for items': `${list('List', 'null')}---\n${map('')}`,
    'null for the items of a typed list': `${list('ConfigMapList', 'null')}---\n${map('')}`,
    'items left out': `apiVersion: v1\nkind: List\n---\n${map('')}`,
    'no apiVersion': `kind: List\nitems: [${json()}]\n`,
    'items under another kind': list('Bundle', `[${json()}]`),
    'an unknown field': `${list('List', `[${json()}]`)}other: 1\n`,
  },
  objects: {
    'an env name twice': deployment(env('A1', 'A2')),
    'a container port twice': deployment('ports: [{containerPort: 80}, {containerPort: 80}]'),
    'a service port twice': service('ports: [{name: a, port: 80}, {name: b, port: 80}]'),
    'an unknown field': map('dta: {}\n'),
    'an unknown field that is null': map('dta:\n'),
    'a field in the wrong case': map('Data: {a: b}\n'),
    'a number for text': map('data: {a: 1}\n'),
    nulls: deployment('env: null, args: [null], resources: {limits: {cpu: null}}', '  replicas:\n'),
    'null values': map('data: {a: null}\n', '  labels: {a: null}\n'),
    'a null annotation': map('', '  annotations: {a: null, b: c}\n'),
    'a number as an annotation': map('', '  annotations: {a: 1, b: c}\n'),
    'a number as a label': map('', '  labels: {a: 1}\n'),
    'null metadata fields': map('', '  annotations:\n  labels:\n  creationTimestamp: null\n'),
    'a number as a name': map('').replace('name: a', 'name: 1'),
    'no name': 'apiVersion: v1\nkind: ConfigMap\n',
    'an unknown kind': yaml('Widget'),
    'a kind in the wrong case': yaml('configmap'),
    'a namespace on a kind without': yaml('Note', '', '  namespace: missing\n', 'files.example.com/v1').replace(
      'Note',
      'Global',
    ),
    'a custom resource with nulls': note('spec: {text: null, free: {a: null, b: [null, {c: null}], d: {e: null}}}\n'),
    'the same object twice': `${map('data: {a: b}\n')}---\n${map('data: {c: d}\n')}`,
    'a large object': map(`data: {a: ${'b'.repeat(300_000)}}\n`),
    'an export': `${deployment('').replace(
      'name: a\n',
      `name: a
  uid: 11111111-1111-1111-1111-111111111111
  resourceVersion: "7"
  generation: 4
  creationTimestamp: "2020-01-01T00:00:00Z"
  selfLink: /a
  annotations: {kubectl.kubernetes.io/last-applied-configuration: '{"old":1}'}
  managedFields: [{manager: m, operation: Update, apiVersion: apps/v1, fieldsType: FieldsV1, fieldsV1: {"f:spec": {}}}]
`,
    )}status: {replicas: 3}\n`,
  },
  'a second run': {
    'an export over its own object': [
      map(''),
      map('', '  uid: 11111111-1111-1111-1111-111111111111\n  resourceVersion: "7"\n'),
    ],
    unchanged: [deployment(env('A1')), deployment(env('A1'))],
    'fields come and go': [map('data: {a: b, c: d}\n', '  labels: {a: b}\n'), map('data: {a: e, f: g}\n')],
    'items come, go and move': [deployment(env('A1', 'B1', 'C1')), deployment(env('C2', 'D1', 'A1'))],
    'a field becomes null': [deployment('', '  replicas: 3\n'), deployment('', '  replicas: null\n')],
    'a value becomes null': [map('data: {a: b, c: d}\n'), map('data: {a: null, c: d}\n')],
    'a null value stays': [map('data: {a: null, c: d}\n'), map('data: {a: null, c: d}\n')],
    'an env name twice, unchanged': [deployment(env('A1', 'A2')), deployment(env('A1', 'A2'))],
    'an env name twice, changed': [deployment(env('A1', 'A2')), deployment(env('A1', 'A3', 'B1'))],
    'an env name comes twice': [deployment(env('A1')), deployment(env('A1', 'A2'))],
    'an env name is no longer twice': [deployment(env('A1', 'A2', 'B1')), deployment(env('A2'))],
    'another strategy': [deployment(''), deployment('', '  strategy: {type: Recreate}\n')],
    'a value becomes a reference': [
      deployment(env('A1')),
      deployment('env: [{name: A, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]'),
    ],
    'another port': [service('ports: [{port: 80}]'), service('ports: [{port: 81}]')],
    'a port for two protocols': [
      service('ports: [{name: a, port: 53}]'),
      service('ports: [{name: a, port: 53}, {name: b, port: 53, protocol: UDP}]'),
    ],
    finalizers: [map('', '  finalizers: [a.io/a, a.io/b]\n'), map('', '  finalizers: [a.io/c, a.io/a]\n')],
    stringData: [yaml('Secret', 'stringData: {a: b, c: d}\n'), yaml('Secret', 'stringData: {a: e}\n')],
    'an immutable field': [yaml('Secret', 'type: a\n'), yaml('Secret', 'type: b\n')],
    'an unknown field': [map(''), map('dta: {}\n')],
    'a selector loses a label': [service('selector: {a: b, c: d}'), service('selector: {a: b}')],
    'a volume gets a source': [withVolume(''), withVolume('secret: {secretName: a}')],
    'around an env name twice': [
      deployment(`${env('A1', 'A2')}, args: [a], workingDir: /a`),
      deployment(`${env('A1', 'A2')}, args: [b], stdin: true`),
      deployment(env('A1', 'A2')),
    ],
    'each change is undone': [
      map('data: {a: b}\n'),
      map('data: {c: d}\n'),
      map('', '  annotations: {a: b}\n'),
      map(''),
    ],
    'a custom resource': [note('spec: {text: a, free: {a: [1], b: 2}}\n'), note('spec: {free: {a: [2], c: null}}\n')],
    'a custom resource is emptied': [note('spec: {text: a}\n'), note('spec: {}\n'), note('')],
  },
};
