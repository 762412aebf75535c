import { once } from 'node:events';
import https from 'node:https';
import { json } from 'node:stream/consumers';
import { afterAll } from 'vitest';
import { createAuthority, issueServingCertificate } from '../../src/pki/certificates.ts';

const base64 = (text) => Buffer.from(text).toString('base64');

export const patchOf = (...operations) => ({
  allowed: true,
  patchType: 'JSONPatch',
  patch: base64(JSON.stringify(operations)),
});

/**
 * A TLS server on loopback for webhooks. `serve(name, handler)` gives a clientConfig. The handler gets the
 * review's request and the HTTP response; what it returns is sent as the review's response, unless that is undefined.
 */
export async function startWebhookServer(commonName = 'webhook', hosts = ['127.0.0.1', 'hook.default.svc']) {
  const authority = createAuthority();
  const serving = issueServingCertificate(authority, commonName, hosts);
  const handlers = new Map();
  const server = https.createServer(serving, async (incoming, outgoing) => {
    const { request, ...type } = await json(incoming);
    const response = await handlers.get(incoming.url.split('?')[0])(request, outgoing, incoming);
    if (response)
      outgoing
        .setHeader('content-type', 'application/json')
        .end(JSON.stringify({ ...type, response: { uid: request.uid, ...response } }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  return {
    port,
    stop: () => server.close().closeAllConnections(),
    leaf: base64(serving.cert),
    serve(name, handler) {
      handlers.set(`/${name}`, handler);
      return { url: `https://127.0.0.1:${port}/${name}`, caBundle: base64(authority.cert) };
    },
  };
}

/** The same, until the end of a test file. */
export async function webhookServer() {
  const server = await startWebhookServer();
  afterAll(server.stop);
  return server;
}

/** A conversion webhook's handler, from a function that converts one object. */
export const converting =
  (convert) =>
  ({ objects, desiredAPIVersion: apiVersion }) => ({
    result: { status: 'Success' },
    convertedObjects: objects.map((object) => convert({ ...object, apiVersion })),
  });
