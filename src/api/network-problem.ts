import { isIP } from 'node:net';
import type { PeerCertificate } from 'node:tls';
import { messageOf } from '../base/log.ts';

const UNKNOWN_AUTHORITY = /^(UNABLE_TO_(VERIFY|GET_ISSUER)|DEPTH_ZERO_SELF_SIGNED|SELF_SIGNED|CERT_SIGNATURE)/;

function nameProblem(host: string, { subject, subjectaltname }: PeerCertificate): string {
  if (!subjectaltname && subject?.CN === host)
    return 'certificate relies on legacy Common Name field, use SANs instead';
  const names = subjectaltname?.match(isIP(host) ? /(?<=IP Address:)[^,]+/g : /(?<=DNS:)[^,]+/g);
  if (names) return `certificate is valid for ${names.join(', ')}, not ${host}`;
  return isIP(host)
    ? `cannot validate certificate for ${host} because it doesn't contain any IP SANs`
    : `certificate is not valid for any names, but wanted to match ${host}`;
}

/** Says what went wrong with a connection as Go does, since people and tools search logs for those words. */
export function networkProblem(error: unknown): string {
  const {
    code = '',
    address,
    port,
    host,
    hostname,
  } = error as NodeJS.ErrnoException & Record<string, string | undefined>;
  const unverified = 'tls: failed to verify certificate: x509:';
  if (code === 'ECONNREFUSED')
    return `dial tcp ${address ? `${address}:${port}` : 'localhost'}: connect: connection refused`;
  if (code === 'ENOTFOUND' || code === 'EAI_AGAIN') return `dial tcp: lookup ${hostname}: no such host`;
  if (code === 'ECONNRESET') return 'EOF';
  if (code === 'ABORT_ERR') return 'context deadline exceeded';
  if (code === 'EPROTO') return 'http: server gave HTTP response to HTTPS client';
  if (code === 'CERT_HAS_EXPIRED' || code === 'CERT_NOT_YET_VALID')
    return `${unverified} certificate has expired or is not yet valid`;
  if (code === 'ERR_TLS_CERT_ALTNAME_INVALID')
    return `${unverified} ${nameProblem(host ?? '', (error as { cert: PeerCertificate }).cert)}`;
  return UNKNOWN_AUTHORITY.test(code) ? `${unverified} certificate signed by unknown authority` : messageOf(error);
}
