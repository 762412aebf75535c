// Odd YAML. Each text is the end of a custom resource's body, unless it has a `HEAD`, `FIELDS` or kind of its own.
const lines = (text) => text.trim().split(/ *⏐ *|\n/);
const values = (text) => lines(text).map((value) => `a: ${value}\n`);

/** What may be left after a document's root, on its line or the next. */
const TAILS = lines(`
x ⏐ } ⏐ ] ⏐ ,"b":1} ⏐ "b" ⏐ "b ⏐ 'b ⏐ "\\q" ⏐ "b":1} ⏐ "b": 1 ⏐ b":1} ⏐ b: 1 ⏐ }: 1 ⏐ :1 ⏐ {"b ⏐ }"b ⏐ } @ ⏐ , @ ⏐ {} ⏐ {}: 1
[ @ ⏐ & ⏐ &b ⏐ * ⏐ *b ⏐ !b" ⏐ | ⏐ |x ⏐ ,"b":"c ⏐ ,"b": "c"} ⏐ , - b ⏐ ,? b ⏐ "b" "c ⏐ # "b`);

export const YAML_CASES = {
  'text after the root': TAILS.flatMap((tail) => [`{FIELDS}${tail}`, `{FIELDS}\n${tail}`, `{\nFIELDS}${tail}`]),
  'flow collections': [
    'a:\n  b: [\n    "x",\n    "y"\n  ]\n',
    'a:\n  b: {\n    c: d\n  }\n',
    'a:\n  b: [x,\n  y]\n',
    'a:\n  b: [x,\ny]\n',
    'a:\n  b: [x\ny]\n',
    'a:\n  - [x,\n  y\n]\n',
    'a: {b\n: c}\n',
    'a: {? b\n: c}\n',
    'a: [x, # note\n y]\n',
    'a: [x,# note\n y]\n',
    'a: [x]# note\n',
    'a: [x,\n---\n]\n',
    'a: [x,\n\ty]\n',
    'a: [x\n\ty]\n',
    'a: [x\n',
    ...values(`
[-f, -] ⏐ [-] ⏐ [- x] ⏐ [-, x] ⏐ [x,] ⏐ [,] ⏐ [x,,y] ⏐ {b: c,} ⏐ {,} ⏐ {b} ⏐ {b, c} ⏐ {b:c} ⏐ {"b":c} ⏐ {b:} ⏐ {b: }
{b:,c} ⏐ {b:[c]} ⏐ {b:{c: d}} ⏐ [b: c] ⏐ [b:c] ⏐ ["b":c] ⏐ [b: ] ⏐ [b:] ⏐ [: b] ⏐ [:b] ⏐ [::1] ⏐ {b: :c} ⏐ [? b] ⏐ [?b] ⏐ [?]
[b?c] ⏐ [http://b/c?d=e] ⏐ [http://b:80/c] ⏐ [b#c] ⏐ [b #c] ⏐ [b c] ⏐ ["b" c] ⏐ ["b""c"] ⏐ [b] c ⏐ [b]] ⏐ {b: c}} ⏐ {b: c: d}
[b} ⏐ {b] ⏐ {{b}} ⏐ {{ .Values.b }} ⏐ {[b]: c} ⏐ [[b]: c] ⏐ [|] ⏐ [>] ⏐ [b|c] ⏐ [*] ⏐ [@b] ⏐ [%b] ⏐ [!!str] ⏐ [!!str , b] ⏐ [&b]
[$(B)] ⏐ [$B{c}] ⏐ [b: c, d: e] ⏐ [b: c: d] ⏐ {? b} ⏐ {? b: c} ⏐ {: b} ⏐ [] ⏐ {} ⏐ [ ] ⏐ b]  ⏐ b, c ⏐ ] ⏐ } ⏐ ,b`),
  ],
  'quoted text': [
    'a:\n  b: "x\n  "\n',
    "a:\n  b: 'x\ny'\n",
    'a: "x\n\n\n  y  \n\tz"\n',
    'a: "x \\\n   y\\\n\n  \\ z"\n',
    'a: "x\n---\ny"\n',
    'a: "x\n...\n"\n',
    'a: "x\n---y"\n',
    'a: "x\ty\\\tz"\n',
    'a: "x\n',
    '"a\n b": c\n',
    '"a":b\n',
    '"a" : b\n',
    ...values(String.raw`
"/a"# note ⏐ 'b'# note ⏐ "it\'s" ⏐ 'it''s' ⏐ 'it\'s' ⏐ "b" c ⏐ "b""c" ⏐ "\/" ⏐ "\d" ⏐ "\." ⏐ "\0\a\b\t\n\v\f\r\e\ \"\\" ⏐ "\N\_\L\P"
"\x41\xe9" ⏐ "\x4" ⏐ "\U0001F600" ⏐ "\U00110000" ⏐ "" ⏐ '' ⏐ b"c" ⏐ b'c ⏐ "b": c`),
    'a: "\\u00e9"\n',
    'a: "\\ud83d\\ude00"\n',
    'a: "\\u12"\n',
  ],
  'plain text': [
    'a: b\n  c\n\n  d\n',
    'a: b\n  c: d\n',
    'a: b\n  # note\n  c\n',
    'a: b\n  - c\n  [d] "e" &f\n',
    'a:\n  b\n  c\n',
    'a:\nb\n',
    'a:b\n',
    'a : b\n',
    'a b: c\n',
    `${'k'.repeat(1024)}: b\n`,
    `${'k'.repeat(1025)}: b\n`,
    ...values(`
b: c ⏐ b:c ⏐ b: ⏐ :b ⏐ : ⏐ - ⏐ - b ⏐ -b ⏐ -- ⏐ --- ⏐ ... ⏐ ? ⏐ ?b ⏐ ? b ⏐ b#c ⏐ b #c ⏐ #b ⏐ @b ⏐ \`b\` ⏐ %b ⏐ b% ⏐ * ⏐ *.b ⏐ & ⏐ = ⏐ <<`),
  ],
  'numbers, booleans and times': values(`
0 ⏐ -0 ⏐ -0.0 ⏐ 00 ⏐ 0644 ⏐ 0o644 ⏐ 0O7 ⏐ 08 ⏐ 09.5 ⏐ 0x1F ⏐ 0X1f ⏐ -0x1 ⏐ 0x ⏐ 0b11 ⏐ -0b11 ⏐ 0B1 ⏐ 0b-1 ⏐ 0b2 ⏐ 1_000 ⏐ 1__0 ⏐ 1_ ⏐ _1 ⏐ 0_8 ⏐ -_1
1. ⏐ 1.0 ⏐ 1.10 ⏐ .5 ⏐ -.5 ⏐ +.5 ⏐ ._5 ⏐ .5_0 ⏐ .5_ ⏐ .5e1 ⏐ . ⏐ 1e3 ⏐ 1E+3 ⏐ 1e-7 ⏐ 1e21 ⏐ 1e400 ⏐ 1e ⏐ 12e03456 ⏐ 0x1p4 ⏐ 1:30 ⏐ 1,000 ⏐ +1 ⏐ +
9007199254740993 ⏐ 9223372036854775807 ⏐ 9223372036854775808 ⏐ 18446744073709551616 ⏐ -9223372036854775809 ⏐ 1e18
0xFFFFFFFFFFFFFFFF ⏐ 0x1FFFFFFFFFFFFFFFF ⏐ 0x00000000000000001 ⏐ -0xFFFFFFFFFFFFFFFF ⏐ 0000000000000000000000000017
.inf ⏐ -.Inf ⏐ .NaN ⏐ .iNf ⏐ inf ⏐ y ⏐ N ⏐ yes ⏐ yEs ⏐ On ⏐ OFF ⏐ tRUE ⏐ ~ ⏐ Null ⏐ nULL ⏐ 2001-01-01 ⏐ 2001-01-01T01:02:03Z ⏐ 2001-1-1 1:2:3`),
  'block text': [
    ...[
      '|',
      '>',
      '|-',
      '>-',
      '|+',
      '>+',
      '|1',
      '|2-',
      '>+2',
      '|0',
      '|3',
      '|22',
      '|--',
      '| # note',
      '|# note',
      '| x',
    ].map((header) => `a: ${header}\n\n  x\n  y\n\n   z\n  w\n\n\nb: c\n`),
    'a: |\nb: c\n',
    'a: |+\n\n\nb: c\n',
    'a: |',
    'a: |\n  x',
    'a: |+\n  x\n  ',
    'a: |\n  x\n     ',
    'a: |\n    \n  x\n',
    'a: |\n  x\n y\n',
    'a: |\n  x\n # note\nb: c\n',
    'a: |\n  # text\n# note\n',
    'a: |\n\tx\n',
    'a: |\n  \tx\n',
    'a: |\n  x\n  \ty\n',
    'a: |\n  x\n\t\n  y\n',
    'a: >\n  x\n  \ty\n  z\n',
    'a: |\n  x\n  ---\n---\n',
    'a:\n|\n x\n',
    'a:\n- |\n x\n- |1\n  y\n',
    'a:\n  -\n  |\n   x\n',
    'a: |\r\n  x\r\n\r\n  y\r\n',
  ],
  'indentation and tabs': [
    'a:\n- b\n- c: d\n  e: f\n- - g\n  - h\n-\n- ? i\n  : j\nk:\n',
    'a:\n  - b\n - c\n',
    'a:\n  - b\n  c: d\n',
    'a:\n  b: c\n  - d\n',
    'a:\n    b: c\n  d: e\n',
    'a:\n  b: "c"\n   d: e\n',
    'a: b\n- c\n',
    'a:\n-b\n',
    'a:\n\tb: c\n',
    'a:\n  \tb: c\n',
    'a:\tb\t\nc\t: d\t# note\n',
    'a:\n-\tb\n',
    'a:\n- \tb\n',
    'a: b\n\t\nc: d\n',
    'a: b\n \t\nc: d\n',
    'a: "b"\n \t\nc: d\n',
    'a: b\n\t# note\n',
    'a: b\n \tc\n',
    '? a\n: b\n? c\n',
    '? a\n: - b\n  - c\n',
    '? a\n: b: c\n',
    '? |\n  a\n: b\n',
    '?\ta\n',
    ': b\n',
    'a:\n  : b\n',
  ],
  'keys, anchors and merges': [
    ...lines(
      '1 ⏐ 0x10 ⏐ 1.0 ⏐ 1.23456789 ⏐ 1e6 ⏐ 1e21 ⏐ 1e-5 ⏐ 1e60 ⏐ .inf ⏐ .nan ⏐ on ⏐ ~ ⏐ "" ⏐ 2001-01-01 ⏐ 18446744073709551615 ⏐ __proto__ ⏐ [b] ⏐ {b: c}',
    ).map((key) => `a:\n  ${key}: x\n`),
    'a: 1\na: 2\n',
    'a: {b: 1}\na:\n  c: 2\n',
    'a: .inf\na: 1\n',
    'a: &x {b: 1}\nc:\n  <<: *x\n  b: 2\n',
    'a: &x {b: 1}\nc:\n  b: 2\n  <<: *x\n',
    'a: &x {b: 1}\nc:\n  <<: [*x, {b: 2, d: 3}]\n  <<: {e: 4}\n',
    'a: &x [{b: 1}]\nc:\n  <<: *x\n',
    'a: &x {b: 1, b: 2}\nc: *x\n',
    'a: &x 1\nb: &x 2\nc: *x\n*x : d\n',
    'a: &x b\n*x: c\n',
    '&x a: b\nc: *x\n',
    'a: &x\n  b: c\nd: *x\n',
    'a: &x\n- b\nd: *x\n',
    'a: &x\nb: *x\n',
    'a:\n  &x\n  &y b: c\nd: [*x, *y]\n',
    'a:\n- &x b: c\n- *x\n',
    'a: &x 1\nb: &y *x\n',
    ...values(`
{"<<": {b: c}} ⏐ {<<: b} ⏐ {<<: } ⏐ {<<: []} ⏐ {<<: [[]]} ⏐ {!!merge <<: {b: c}} ⏐ {! "<<": {b: c}} ⏐ &x [*x] ⏐ *x ⏐ &x.y b ⏐ &x/y b ⏐ &é b
&x-y_1 b ⏐ &x &y b ⏐ &x[b] ⏐ [&x b,*x] ⏐ &x:y b ⏐ &x b: c`),
  ],
  tags: [
    'a: !!map\n  b: c\n',
    'a: !!set\n  ? b\n',
    'a: !!str |\n  1\n',
    'a: !!int |-\n  1\n',
    ...values(`
!!str 1 ⏐ !!str ⏐ ! 1 ⏐ ! ⏐ !b 1 ⏐ !b [c] ⏐ !!b 1 ⏐ !b!c d ⏐ !! b ⏐ !!int "1" ⏐ !!int 1.5 ⏐ !!int b ⏐ !!int yes ⏐ !!int ⏐ !!float 1 ⏐ !!float b
!!bool "yes" ⏐ !!bool 1 ⏐ !!null "" ⏐ !!null b ⏐ !!null ⏐ !!null [b] ⏐ !!binary aGk= ⏐ !!binary aGk ⏐ !!binary /w== ⏐ !!binary "aG k=" ⏐ !!timestamp 2001-01-01
!!timestamp 2001-01-01T01:02:03.50+01:00 ⏐ !!timestamp b ⏐ !!seq b ⏐ !!str [b] ⏐ !<tag:yaml.org,2002:int> "1" ⏐ !<b ⏐ !!str &x 1 ⏐ &x !!str 1
!!str !!str b ⏐ !b{c} ⏐ !b"c" ⏐ !!%69nt "1" ⏐ !%zz b ⏐ "null" ⏐ "~"`),
  ],
  'JSON as YAML': [
    ...[
      '"\\/"',
      '"\\\\/"',
      '"\\ud83d\\ude00"',
      '"\\u00e9"',
      '"\x7f"',
      '"b\x85 c"',
      '"b \u2028 c"',
      '1e400',
      '1e18',
      '1.0',
      '-0',
      '[1,]',
      '01',
      '"b\n c"',
    ].map((value) => `{FIELDS, "a": ${value}}`),
    '{FIELDS, "a"\n: 1}',
    '{FIELDS,\n\t"a":\t1\n}',
    '{FIELDS, "a": 1, "a": 2}',
    `{FIELDS, "${'k'.repeat(1023)}": 1}`,
    ...['\n\t', '\t', ' b', ' b: c', '{"b": 1}', '}', ',', ': b', ' @', '\n{"a": 1}', '\nb: c', ' # note'].map(
      (rest) => `{FIELDS}${rest}`,
    ),
    '\t{FIELDS}',
    '  apiVersion: yaml.example.com/v1\n  kind: Note\n  metadata: {name: a}\na: b\n',
  ],
  'documents and characters': [
    '---\nHEADa: b\n...\n',
    '--- # note\nHEAD',
    '---\n---\nHEAD',
    '...\nHEAD',
    '# note\n\n---\nHEAD',
    '--- !!map\nHEAD',
    '--- HEAD',
    '%YAML 1.1\n---\nHEAD',
    '%YAML 1.2\n---\nHEAD',
    '%YAML 1.1\n%YAML 1.1\n---\nHEAD',
    '%YAML 1.1\nHEAD',
    '%OTHER b\n---\nHEAD',
    '%TAG !e! tag:yaml.org,2002:\n---\nHEADa: !e!int "1"\n',
    '\ufeffHEAD',
    '\ufeff---\nHEAD',
    '\ufeff# note\nHEAD',
    '```yaml\nHEAD```\n',
    'a: b\n---\n[ "\n',
    'a: b\n--- c\n',
    'a: b\n...\nc: [\n',
    'a: b\n---c: d\n',
    'a: b\n%YAML 1.1\n',
    'a: b\n%c\n',
    'a: b\rc: d\r',
    'a: b\r\n  c\r\n',
    'a:\u00a0b\n',
    'a:\n\u00a0\u00a0b: c\n',
    'a: b\n\ufeffc: d\n',
    ...['\0', '\x07', '\x1b', '\x7f', '\x85', '\x9f', '\xa0', '\u2028', '\ufeff', '\ufffd', '\uffff', '😀'].flatMap(
      (odd) => [`a: b${odd} c\n`, `a: "b${odd} c"\n`, `a: |\n  b${odd}  c\n`, `a: b # ${odd}c: d\n`],
    ),
  ],
};

const HEAD = 'apiVersion: yaml.example.com/v1\nkind: Note\nmetadata: {name: a}\n';

const FIELDS = '"apiVersion": "yaml.example.com/v1", "kind": "Note", "metadata": {"name": "a"}';

export const bodyOf = (text) =>
  /HEAD|FIELDS|kind:/.test(text) ? text.replace('HEAD', HEAD).replace('FIELDS', FIELDS) : HEAD + text;
