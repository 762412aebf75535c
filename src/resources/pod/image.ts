const DIGEST = /^(?:sha256:[0-9a-f]{64}|sha384:[0-9a-f]{96}|sha512:[0-9a-f]{128})$/;

const isPathPart = (part: string): boolean => part.split(/__|[._]|-+/).every((word) => /^[a-z0-9]+$/.test(word));

const isHost = (host: string): boolean => {
  const name = host.replace(/:\d+$/, '');
  const isLabel = (label: string): boolean => /^[A-Za-z0-9][-A-Za-z0-9]*$/.test(label) && !label.endsWith('-');
  return /^\[[a-fA-F0-9:]+\]$/.test(name) || name.split('.').every(isLabel);
};

function isRepository(name: string): boolean {
  const [first = '', ...rest] = name.split('/');
  const hosted = rest.length > 0 && (/[.:A-Z]/.test(first) || first === 'localhost');
  const path = hosted ? rest : [first, ...rest];
  const length =
    path.join('/').length + (path.length === 1 && (!hosted || first === 'docker.io') ? 'library/'.length : 0);
  return length <= 255 && (!hosted || isHost(first) || isPathPart(first)) && path.every(isPathPart);
}

/** Only a well-formed reference to the `latest` tag, spelled or implied, is pulled every time. */
export function defaultPullPolicy(image: string): string {
  const [named = '', digest, extra] = image.split('@');
  const tagged = named.lastIndexOf(':') > named.lastIndexOf('/');
  const latest = tagged ? named.endsWith(':latest') : digest === undefined && !/^[0-9a-f]{64}$/.test(named);
  if (!latest || extra !== undefined || (digest !== undefined && !DIGEST.test(digest))) return 'IfNotPresent';
  return isRepository(tagged ? named.slice(0, -':latest'.length) : named) ? 'Always' : 'IfNotPresent';
}
