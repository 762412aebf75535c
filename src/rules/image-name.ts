interface ImageName {
  /** With its registry, such as `docker.io/library/nginx`. */
  repository: string;
  tag?: string;
  digest?: string;
}

/** Completes a short reference as containerd does: `nginx` is in `docker.io/library`. */
export function parseImageName(reference: string): ImageName {
  const [named = '', digest] = reference.split('@');
  const colon = named.lastIndexOf(':');
  const [path, tag] = colon > named.lastIndexOf('/') ? [named.slice(0, colon), named.slice(colon + 1)] : [named];
  const [first = '', ...rest] = path.split('/');
  const hasRegistry = rest.length > 0 && (first === 'localhost' || /[.:]/.test(first));
  return { repository: hasRegistry ? path : `docker.io/${rest.length > 0 ? '' : 'library/'}${path}`, tag, digest };
}

export function fullImageName(reference: string): string {
  const { repository, tag, digest } = parseImageName(reference);
  return digest && !tag ? `${repository}@${digest}` : `${repository}:${tag ?? 'latest'}`;
}

function matchesGlob(pattern: string, text: string): boolean {
  const [head = '', ...parts] = pattern.split('*');
  const tail = parts.pop();
  if (tail === undefined) return text === head;
  let at = head.length;
  for (const part of parts) {
    const found = text.indexOf(part, at);
    if (found < 0) return false;
    at = found + part.length;
  }
  return text.startsWith(head) && text.endsWith(tail) && at <= text.length - tail.length;
}

/** In `pattern`, `*` stands for any text, and no tag for any tag. The image may be spelled short or in full. */
export function matchesImage(pattern: string, reference: string): boolean {
  const { repository } = parseImageName(reference);
  const spellings = [repository, fullImageName(reference)].flatMap((name) => [
    name,
    name.replace(/^docker\.io\/(library\/)?/, ''),
  ]);
  return [reference, ...spellings].some((name) => matchesGlob(pattern, name));
}

export function isImageName(reference: string): boolean {
  const { repository, tag = 'latest', digest } = parseImageName(reference);
  const [host = '', ...steps] = repository.split('/');
  const isDigest = digest === undefined || /^[a-z\d]+:[\da-f]{32,}$/i.test(digest);
  return (
    isDigest &&
    /^\w[-\w.]{0,127}$/.test(tag) &&
    /^[-\w.:[\]]+$/.test(host) &&
    steps.every((step) => /^[a-z\d](?:[-a-z\d._]*[a-z\d])?$/.test(step))
  );
}
