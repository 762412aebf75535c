import type { Pod } from '../../api/generated/core-v1.ts';
import { matchesImage, parseImageName } from '../../rules/image-name.ts';
import type { RegistryLogin } from '../../runtime/runtime.ts';
import type { Lookup } from './references.ts';

type Entries = Record<string, (RegistryLogin & { auth?: string }) | null>;

function entriesIn(values: Map<string, Buffer>): Entries {
  try {
    const modern = values.get('.dockerconfigjson');
    return (modern ? JSON.parse(String(modern)).auths : JSON.parse(String(values.get('.dockercfg')))) ?? {};
  } catch {
    return {};
  }
}

/** The logins that the pod's pull secrets have for an image's registry, the closest match first. */
export async function loginsFor(
  { spec }: Pod,
  image: string,
  lookUp: Lookup,
): Promise<{ logins: RegistryLogin[]; missing: string[] }> {
  const [host = '', ...path] = parseImageName(image).repository.split('/');
  const found: [string, RegistryLogin][] = [];
  const missing: string[] = [];
  for (const { name = '' } of spec.imagePullSecrets ?? []) {
    const values = await lookUp('Secret', name);
    if (!values) missing.push(name);
    for (const [key, entry] of Object.entries(values ? entriesIn(values) : {})) {
      const [pattern = '', ...prefix] = key
        .replace(/^https?:\/\/(index\.(?=docker\.io))?|\/v[12]\/?$|\/$/g, '')
        .split('/');
      const isSameDepth = pattern.split('.').length === host.split('.').length;
      const isHost =
        pattern === host || (isSameDepth && pattern.includes('*') && matchesImage(`${pattern}/x`, `${host}/x`));
      if (!entry || !isHost || prefix.some((step, index) => step !== path[index])) continue;
      const [, username = entry.username, password = entry.password] =
        /^(.*?):(.*)$/s.exec(Buffer.from(String(entry.auth ?? ''), 'base64').toString()) ?? [];
      found.push([key, { username: String(username ?? ''), password: String(password ?? '') }]);
    }
  }
  return { logins: found.sort(([a], [b]) => b.length - a.length).map(([, login]) => login), missing };
}
