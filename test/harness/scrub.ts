const UID = /\b[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}\b/g;
const TIME = /\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z/g;
const SUFFIX = '[bcdfghjklmnpqrstvwxz2456789]{5}';
const DAY = 86_400_000;

const managerKey = (entry) => `${entry.manager} ${entry.operation} ${entry.subresource} ${entry.apiVersion}`;

/**
 * Makes a function that replaces what differs between any two runs: uids, recent times, versions, generated names and
 * allocated addresses. Most are numbered by first appearance, so a comparison still sees whether two were the same.
 * Scenarios that choose their own addresses use 127.96.0.0/24 and node ports below 30086, which are left alone.
 */
export function scrubber() {
  const seen = new Map();
  const counts = {};
  const generated = new Map();
  const alias = (kind, value) => {
    const key = `${kind} ${value}`;
    if (!seen.has(key)) {
      counts[kind] = (counts[kind] ?? 0) + 1;
      seen.set(key, `<${kind}-${counts[kind]}>`);
    }
    return seen.get(key);
  };

  const scrubText = (original) => {
    let text = original;
    for (const [name, prefix] of generated) text = text.replaceAll(name, `${prefix}${alias('suffix', name)}`);
    return text
      .replace(UID, (uid) => alias('uid', uid))
      .replace(TIME, (time, fraction) =>
        Math.abs(Date.parse(time) - Date.now()) < DAY ? `<time${fraction ? '.micro' : ''}>` : time,
      )
      .replace(new RegExp(`kube-api-access-${SUFFIX}`, 'g'), 'kube-api-access-<suffix>')
      .replace(/\b127\.96\.[1-9]\d*\.\d+\b/g, (address) => alias('ip', address))
      .replace(/(?<=\d:)3[0-2]\d{3}(?=\/)/g, (port) => (port >= 30086 ? alias('port', port) : port));
  };

  const scrubField = (key, value, parent) => {
    if (key === 'resourceVersion' && /^[1-9]\d*$/.test(value))
      return parent.uid ? alias('version', value) : '<version>';
    // Coracle's administrator has a certificate, and upstream's a token.
    if (key === 'extra' && Object.keys(value ?? {}).join() === 'authentication.kubernetes.io/credential-id') return;
    if (key.endsWith('/last-applied-configuration') && typeof value === 'string')
      return scrub(value.replace(/("resourceVersion":")\d+/g, '$1<version>'));
    if (key === 'continue' && value) return '<token>';
    if (/^(nodePort|healthCheckNodePort)$/.test(key) && value >= 30086 && value <= 32767) return alias('port', value);
    // Their order depends on which second each write fell in.
    if (key === 'managedFields' && Array.isArray(value))
      return scrub(value.toSorted((a, b) => managerKey(a).localeCompare(managerKey(b))));
    // Descriptions are upstream's prose, which is never committed.
    if (key === 'columnDefinitions' && value) return value.map(({ description: _, ...column }) => column);
    if (key === 'cells')
      return scrub(
        value.map((cell) =>
          typeof cell === 'string'
            ? cell.replace(/\b\d\d?s\b/g, '<seconds>').replace(/\b\d+y(\d+d)?\b/g, '<years>')
            : cell,
        ),
      );
    return scrub(value);
  };

  function scrub(value) {
    if (typeof value === 'string') return scrubText(value);
    if (Array.isArray(value)) return value.map(scrub);
    if (typeof value !== 'object' || value === null) return value;
    const { name, generateName } = value.metadata ?? {};
    if (generateName && name?.slice(0, -5) === generateName.slice?.(0, 58)) generated.set(name, name.slice(0, -5));
    const keys = Object.keys(value)
      .filter((key) => value[key] !== undefined)
      .sort();
    return Object.fromEntries(keys.map((key) => [scrubText(key), scrubField(key, value[key], value)]));
  }
  return scrub;
}
