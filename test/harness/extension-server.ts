import { X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { ServerResponse } from 'node:http';
import https from 'node:https';
import { afterAll } from 'vitest';
import { createAuthority, issueServingCertificate } from '../../src/pki/certificates.ts';

export const API_SERVICES = '/apis/apiregistration.k8s.io/v1/apiservices';

const RESOURCES = [
  { name: 'things/status', namespaced: true, kind: 'Thing', verbs: ['get'] },
  { name: 'things', singularName: 'thing', namespaced: true, kind: 'Thing', verbs: ['list'], shortNames: ['th'] },
  { name: 'orphans/scale', namespaced: false, group: 'autoscaling', version: 'v1', kind: 'Scale', verbs: ['get'] },
];

export const sendJson = (outgoing, body, status = 200) =>
  outgoing.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));

export const signedBy = ({ socket }, authority) =>
  socket.getPeerX509Certificate().verify(new X509Certificate(authority).publicKey);

/**
 * A TLS server on loopback that stands for aggregated APIs, behind Services named `backend` in `default`. It answers
 * discovery for each group given to `serve(group, handler)`, which returns an APIService. The handler gets the rest.
 */
export async function extensionServer() {
  const authority = createAuthority();
  const serving = issueServingCertificate(authority, 'backend', ['backend.default.svc']);
  const handlers = new Map();
  const documents = new Map();
  const options = { ...serving, requestCert: true, rejectUnauthorized: false };
  const server = https.createServer(options, (incoming, outgoing) => {
    const [, group, version, rest] = /^\/apis\/([^/]+)\/(v[^/?]+)(.*)/.exec(incoming.url) ?? [];
    if (documents.has(incoming.url)) sendJson(outgoing, documents.get(incoming.url));
    else if (!handlers.has(group)) outgoing.writeHead(404).end();
    else if (rest) handlers.get(group)(incoming, outgoing);
    else sendJson(outgoing, { kind: 'APIResourceList', groupVersion: `${group}/${version}`, resources: RESOURCES });
  });
  server.on('upgrade', (incoming, socket) => {
    const outgoing = new ServerResponse(incoming).on('finish', () => socket.end());
    outgoing.assignSocket(socket.on('error', () => {}));
    server.emit('request', incoming, outgoing);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  afterAll(() => server.close().closeAllConnections());
  const { port } = server.address();
  return {
    port,
    /** Fixed answers, by URL. */
    documents,
    serve(group, handler, spec) {
      if (handler) handlers.set(group, handler);
      else handlers.delete(group);
      const service = { namespace: 'default', name: 'backend', port };
      const caBundle = Buffer.from(authority.cert).toString('base64');
      return {
        metadata: { name: `${spec?.version ?? 'v1'}.${group}` },
        spec: { group, version: 'v1', groupPriorityMinimum: 100, versionPriority: 10, service, caBundle, ...spec },
      };
    },
  };
}
