import fs from 'node:fs';
import path from 'node:path';
import type { KeyPair } from '../../pki/certificates.ts';
import type { Flags } from './flags.ts';

const read = (cert: string, key: string): KeyPair => ({
  cert: fs.readFileSync(cert, 'utf8'),
  key: fs.readFileSync(key, 'utf8'),
});

/** As upstream's: the certificate is followed by its authority, so that clients can trust the one file. */
async function selfSigned(host: string, serviceCidrs: readonly string[]): Promise<KeyPair> {
  const { createAuthority, issueServingCertificate } = await import('../../pki/certificates.ts');
  const { servingNames } = await import('../../cluster/serving-names.ts');
  const authority = createAuthority();
  const { cert, key } = issueServingCertificate(authority, 'kube-apiserver', servingNames(host, serviceCidrs));
  return { cert: `${cert}${authority.cert}`, key };
}

/** envtest leaves the pair in `--cert-dir` and names it in no flag. Other launchers expect one to be made there. */
export async function servingPairOf(flags: Flags, host: string, serviceCidrs: readonly string[]): Promise<KeyPair> {
  const folder = flags.text('cert-dir');
  const namedCert = flags.text('tls-cert-file');
  const namedKey = flags.text('tls-private-key-file');
  if (namedCert && namedKey) return read(namedCert, namedKey);
  if (namedCert || namedKey) throw new Error('--tls-cert-file and --tls-private-key-file must be given together');
  if (!folder) return selfSigned(host, serviceCidrs);

  const cert = path.join(folder, 'apiserver.crt');
  const key = path.join(folder, 'apiserver.key');
  if (fs.existsSync(cert) || fs.existsSync(key)) return read(cert, key);
  const pair = await selfSigned(host, serviceCidrs);
  fs.mkdirSync(folder, { recursive: true });
  fs.writeFileSync(key, pair.key, { mode: 0o600 });
  fs.writeFileSync(cert, pair.cert);
  return pair;
}
