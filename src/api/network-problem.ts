import { messageOf } from '../base/log.ts';

const UNKNOWN_AUTHORITY = /^(UNABLE_TO_(VERIFY|GET_ISSUER)|DEPTH_ZERO_SELF_SIGNED|SELF_SIGNED|CERT_SIGNATURE)/;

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
  if (code === 'ERR_TLS_CERT_ALTNAME_INVALID') {
    const names = (error as { cert: { subjectaltname?: string } }).cert.subjectaltname?.match(/(?<=DNS:)[^,]+/g);
    return `${unverified} certificate is ${names ? `valid for ${names.join(', ')}, not` : 'not valid for'} ${host}`;
  }
  return UNKNOWN_AUTHORITY.test(code) ? `${unverified} certificate signed by unknown authority` : messageOf(error);
}
