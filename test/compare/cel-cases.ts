const lines = (text) => text.raw[0].trim().split('\n');
const text = (maxLength) => ({ type: 'string', maxLength });
const list = (items, more) => ({ type: 'array', maxItems: 10, items, ...more });
const port = { type: 'object', required: ['k'], properties: { k: text(5), v: { type: 'integer' } } };
const keyed = list(port, { 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['k'] });

/** What `self` is in every expression here. */
export const SELF = {
  type: 'object',
  properties: {
    s: text(50),
    absent: text(20),
    i: { type: 'integer' },
    d: { type: 'number' },
    e: { type: 'string', enum: ['a', 'a-longer-choice'] },
    n: { ...text(5), nullable: true },
    'a-b.c/d__e': { type: 'integer' },
    namespace: text(9),
    either: { 'x-kubernetes-int-or-string': true, maxLength: 30 },
    when: { type: 'string', format: 'date-time' },
    day: { type: 'string', format: 'date' },
    span: { type: 'string', format: 'duration' },
    raw: { type: 'string', format: 'byte', maxLength: 40 },
    ints: list({ type: 'integer' }),
    words: list(text(30)),
    set: list(text(3), { 'x-kubernetes-list-type': 'set' }),
    ports: keyed,
    labels: { type: 'object', maxProperties: 7, additionalProperties: text(11) },
    free: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true },
    inner: { type: 'object', 'x-kubernetes-embedded-resource': true, 'x-kubernetes-preserve-unknown-fields': true },
  },
};

export const VALUE = {
  s: 'héllo wörld',
  i: 7,
  d: 2,
  e: 'a',
  n: null,
  'a-b.c/d__e': 1,
  namespace: 'ns',
  either: '50%',
  when: '2024-02-29T23:30:00.5+02:00',
  day: '2024-03-01',
  span: '3 days',
  raw: 'aGk=',
  ints: [3, 1, 2],
  words: ['b', 'a'],
  set: ['x', 'y'],
  ports: [{ k: 'a', v: 1 }, { k: 'b' }],
  labels: { a: '1' },
  free: { x: 1 },
  inner: { apiVersion: 'v1', kind: 'Pod', metadata: { name: 'p' } },
};

/** Rules that do not compile. */
export const REFUSED = lines`
self.i ==
self.i = 1
self.i 1
self.i 1 2
(self.i > 1
self.s.startsWith('a'
self.ints[0 > 1
[1, 2
{'a': 1
{'a' 1}
self.
self.i > 1 &&
self.i > 1 & true
self.s == 'abc
self.s == '\d'
self.i > 1)
this is not CEL
true ? 1
size(,)
size(1,)
*
self.i === 1
..a
@
self.if.x || if
9223372036854775808 > 0
has(self)
self.ints.all(1, true)
self.ints.map(1, true)
self.ints.all(x, x, true)
self.ints.all(x, x)
self.ints.filter(x, x) == []
self.ints.existsOne(x, true)
self.i.all(x, true)
self.nope == other
self.?nope.hasValue()
has(self.nope)
self.s.x
self.i == 'a'
self.i == 1.0
self.i == null
self.s == 'é' + 1
self.i && true
self.s.size(1) > 0
self.ports[0] > self.labels
self.when + self.when > self.span
self.?s == 'a'
self.free.x == 1
self.inner.metadata.labels == {}
self.i
self.either
[1, 'a'] == []
{'a': 1, 2: 'b'} == {}
[?1] == []
[] == {}
self.s.matches('(')
self.s.find('(') == ''
self.s.find('a**') == ''
duration('x') > self.span
timestamp('x') > self.when
int('x') > 0
'%d'.format(['a']) == ''
'%d %d'.format([1]) == ''
'%d'.format([1, 2]) == ''
'%z'.format([1]) == ''
'%f'.format([1]) == ''
'%s'.format([self]) == ''
'%s'.format([[1, {'a': self}]]) == ''
self.s.reverse() == ''
self.ints.sort() == []
lists.range(3) == []
cel.bind(x, 1, x > 0)
math.abs(1) > 0
quantity('1').sign() > 0
Thing{a: 1} == 1
authorizer.path('/') == 1
type(self.i) == 1
format.named('a') == 1 || ip('') == 1 || semver('') == url('')
`;

/** Expressions that compile, and then give a value or fail. */
export const ACCEPTED = lines`
self.s + self.e
self.s == self.absent
self.i == 7 && self.d > 1 && self.i < 8u
self.e != self.s
self.s < self.e
[has(self.n), has(self.absent), has(self.labels.a), self.?n.hasValue()]
self.n
self.a__dash__b__dot__c__slash__d__underscores__e + size(self.__namespace__ + self.namespace)
type(self.either) == string ? self.either.endsWith('%') : self.either < 5
self.either < 5
self.either + 1
self.either == self.s
dyn(self.i).startsWith('a')
size(dyn(self.i))
dyn(self.ints) < 1
dyn(self.i).x
dyn(self.i) || false
dyn(self.i).all(x, true)
[dyn(self.when), dyn(self.day), dyn(self.span), dyn(self.raw), dyn(self.d)]
string(self.when) + string(self.span) + string(self.raw)
[self.when.getHours(), self.when.getDayOfYear(), self.when.getDate('Asia/Tokyo'), self.when.getMinutes('-02:15')]
[self.span.getHours(), duration('1.5s').getMilliseconds()]
self.when.getHours('Nowhere')
self.day - self.when
timestamp(self.s)
duration(self.s)
[string(1e6), string(123456.5), string(1e21), string(0.00001), string(1.0 / 0.0)]
int(self.s)
uint(0 - self.i)
int(self.d * 1e19)
9223372036854775807 + self.i
self.i / 0
self.i % 0 == 1 || true
self.ints[3]
self.ints[-1]
self.labels['b']
self.labels['a'] + self.ports[0].k + self.words[1]
self.?absent.orValue('none') + self.labels[?'a'].value()
self.?absent.value()
{'a': dyn(self.i)}.?a.b.hasValue()
{'a': 1, 'a': self.i}
'%f %e'.format([1.0 / 0.0, -1.0 / 0.0])
self.?s.optMap(x, x.size()).or(optional.none()).value()
[?self.?absent, ?self.?s, ?self.words.first()]
self.set == ['y', 'x'] && ['y', 'x'] != self.set
self.set + ['y', 'z']
(self.ports + self.ports).size()
self.ports == [self.ports[1], self.ports[0]]
self.inner.kind + self.inner.metadata.name
self.s in self.words || self.i in [1, 2] || 'a' in self.labels
self.words.all(w, w.matches('^[a-z]+$'))
self.words.exists(w, self.words.exists_one(x, x == w))
self.words.map(w, w + 'x').filter(w, w.contains('a'))
self.words.filter(w, w != '').all(w, w.startsWith(self.s))
self.ports.filter(p, has(p.v)).map(p, p.k).exists(k, k == self.s)
['aa', 'b'].all(w, w.contains(self.s))
self.labels.all(k, k.contains('abc') && self.labels[k].contains(k))
self.labels.all(k, v, v.contains('abc'))
self.words.transformList(i, w, i > 0, w + string(i) == 'a1')
self.words.transformMap(i, w, w.size())
self.words.transformMapEntry(i, w, {'same': i})
[self.ints.sum(), self.ints.min(), self.ints.max(), self.ints.indexOf(2), self.words.lastIndexOf('z')]
self.words.isSorted()
self.ints.filter(x, false).max()
sets.contains(self.ints, [1]) && sets.equivalent(self.words, self.set) || sets.intersects(self.ints, self.ints)
[self.s.indexOf('l'), self.s.lastIndexOf('l', 5), self.s.indexOf('', 3), self.s.indexOf('l', 11), self.s.size()]
self.s.indexOf('l', 30)
self.s.indexOf('', 30)
self.s.lastIndexOf('l', -1)
self.s.charAt(1) + self.s.substring(2, 4)
self.s.charAt(20)
self.s.substring(4, 2)
self.s.substring(40, 2)
self.s.upperAscii().lowerAscii().trim()
self.s.replace('l', 'LL', 2).replace('', '-').contains('x')
self.s.split(' ').size() + self.s.split('', 3).size()
self.s.split('l', 3).all(x, x.contains('a'))
self.words.join(', ').contains('b, a')
strings.quote(self.s + '\n')
bytes(self.s) + self.raw
'%d %.2f %x %X %o %b %s %%'.format([1234, 1234.125, 'hi', 255, 8, 5, {'a': [1.5]}])
'%e %.1e %f %.0f'.format([1052.032911275, 0.00025, 2.5, 2.5])
'%d'.format([dyn(self.s)])
self.s.find('l+') + self.s.findAll('[a-z]*', 3)[0]
self.s.findAll('[a-z]*')
self.s.matches(self.e + '(')
matches(self.s, 'h')
[url('https://u@[::1]:80/a b?x=1&x=2#f').getHostname(), url('/a b').getEscapedPath(), url('a://h:1').getPort()]
url('https://h/?x=1&x=%32&y').getQuery()
url(self.s) == url(self.e)
[isURL(self.s), isURL('/a'), isURL('https://a:b')]
[quantity('1k').add(20).asInteger(), quantity('1Ki').compareTo(quantity('1024')), sign(quantity('-1m'))]
[quantity('1000m').isInteger(), quantity('1.5k').isInteger(), quantity('1.5Gi').isInteger(), quantity('1Gi').isInteger(), quantity('1Pi').isInteger(), quantity('100Ti').isInteger()]
quantity('1.5').asApproximateFloat()
quantity('1.5').asInteger()
isQuantity(self.s) || quantity(self.s) == quantity('1')
[isIP(self.s), isIP('127.0.0.01'), isIP('::ffff:127.0.0.1'), ip.isCanonical('::0:1'), ip('::1').isLoopback()]
ip(self.s).family()
ip('127.0.0').family()
ip('1::2::3').family()
ip('::1%lo').family()
cidr(self.s).prefixLength()
cidr('127.0.0.1/33').prefixLength()
[cidr('127.0.0.0/8').containsIP('127.1.1.1'), cidr('127.0.0.0/8').containsCIDR(cidr('127.0.0.0/7')), isCIDR(self.s)]
cidr('127.0.0.0/8').containsIP(self.s)
cidr('127.0.0.0/8').containsCIDR(self.s)
[string(cidr('127.0.0.1/8').masked()), string(cidr('127.0.0.1/8').ip())]
cidr('127.0.0.1/8') == cidr('127.0.0.1/8').masked()
format.dns1123Label().validate(self.s).value()
['uri', 'uuid', 'byte', 'date', 'datetime', 'dns1035LabelPrefix'].map(f, format.named(f).value().validate('a-').orValue([]))
format.uri() == format.uuid()
[semver('1.2.3-a.1').compareTo(semver('1.2.3-a.b')), semver('v01.2', true).minor()]
isSemver(self.s) || semver('1.2.03').major() > 0
semver('1.0.0+a') == semver('1.0.0')
`;
