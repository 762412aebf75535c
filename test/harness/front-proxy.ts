import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { afterAll } from 'vitest';
import { createAuthority, issueClientCertificate } from '../../src/pki/certificates.ts';

/** The flags with which upstream tells aggregated APIs who is asking, and the CA behind them. */
export function frontProxy() {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'front-proxy-'));
  afterAll(() => fs.rmSync(folder, { recursive: true }));
  function fileFlag(flag, content) {
    fs.writeFileSync(path.join(folder, flag), content);
    return `--${flag}=${path.join(folder, flag)}`;
  }
  const authority = createAuthority();
  const proxyClient = issueClientCertificate(authority, { commonName: 'front-proxy-client' });
  const apiserverFlags = [
    fileFlag('client-ca-file', createAuthority().cert),
    fileFlag('requestheader-client-ca-file', authority.cert),
    fileFlag('proxy-client-cert-file', proxyClient.cert),
    fileFlag('proxy-client-key-file', proxyClient.key),
    '--requestheader-allowed-names=front-proxy-client',
    '--requestheader-username-headers=X-Remote-User',
    '--requestheader-uid-headers=X-Remote-Uid',
    '--requestheader-group-headers=X-Remote-Group',
    '--requestheader-extra-headers-prefix=X-Remote-Extra-',
  ];
  return { authority, apiserverFlags };
}
