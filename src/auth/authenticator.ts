import { createHash, type X509Certificate } from 'node:crypto';
import type { User } from '../api/object.ts';
import { unauthorized } from '../api/status.ts';
import { perObject } from '../base/lazy.ts';
import type { Authenticator, Tokens } from '../registry/authenticator.ts';
import { ANONYMOUS, authenticated, EXTRA_PREFIX } from './users.ts';

const UID_ATTRIBUTE = '1.3.6.1.4.1.57683.2';

/** A client certificate's common name is the user, and each organization a group. */
const holderOf = perObject((certificate: X509Certificate): { user: User; notAfter: number } => {
  const subject = (certificate.toLegacyObject().subject ?? {}) as unknown as Record<
    string,
    string | string[] | undefined
  >;
  const all = (attribute: string): string[] => [subject[attribute] ?? []].flat();
  const credential = `X509SHA256=${createHash('sha256').update(certificate.raw).digest('hex')}`;
  const user = authenticated({
    name: all('CN').at(-1) ?? '',
    uid: all(UID_ATTRIBUTE)[0],
    groups: all('O'),
    extra: { [`${EXTRA_PREFIX}credential-id`]: [credential] },
  });
  return { user, notAfter: Date.parse(certificate.validTo) };
});

/** Tries the client's certificate and then its bearer token. Credentials that fail are never taken for none. */
export function createAuthenticator(tokens: Tokens, allowAnonymous = true): Authenticator {
  return {
    authenticate({ certificate, verified }, authorization, warn) {
      const holder = certificate && verified ? holderOf(certificate) : undefined;
      // A connection can outlive the certificate that opened it.
      const trusted = holder && Date.now() <= holder.notAfter;
      if (trusted && holder.user.name) return holder.user;

      const token = /^\s*bearer (\S+)/i.exec(authorization ?? '')?.[1];
      if (token) {
        return tokens.review(token, tokens.audiences).then((verdict) => {
          if ('error' in verdict) throw unauthorized();
          if (verdict.warning) warn(verdict.warning);
          return verdict.user;
        });
      }
      if (!allowAnonymous || (certificate && !trusted)) throw unauthorized();
      return ANONYMOUS;
    },
  };
}
