import { createHash, type X509Certificate } from 'node:crypto';
import type { User } from '../api/object.ts';
import { unauthorized } from '../api/status.ts';
import { perObject } from '../base/lazy.ts';
import type { Authenticator } from '../registry/authenticator.ts';

const ANONYMOUS: User = { name: 'system:anonymous', groups: ['system:unauthenticated'] };

const holderOf = perObject((certificate: X509Certificate): { user: User; notAfter: number } => {
  const subject = (certificate.toLegacyObject().subject ?? {}) as unknown as Record<
    string,
    string | string[] | undefined
  >;
  const all = (attribute: string): string[] => [subject[attribute] ?? []].flat();
  const credential = `X509SHA256=${createHash('sha256').update(certificate.raw).digest('hex')}`;
  const groups = [...new Set([...all('O'), 'system:authenticated'])];
  const user = {
    name: all('CN').at(-1) ?? '',
    groups,
    extra: { 'authentication.kubernetes.io/credential-id': [credential] },
  };
  return { user, notAfter: Date.parse(certificate.validTo) };
});

/** A client certificate's common name is the user, and each organization a group. */
export const certificateAuthenticator: Authenticator = {
  authenticate({ certificate, verified }, authorization) {
    const holder = certificate && verified ? holderOf(certificate) : undefined;
    // A connection can outlive the certificate that opened it.
    if (holder?.user.name && Date.now() <= holder.notAfter) return holder.user;
    if (certificate || /^bearer \S/i.test(authorization ?? '')) throw unauthorized();
    return ANONYMOUS;
  },
};
