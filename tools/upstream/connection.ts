import http2 from 'node:http2';
import { load } from 'js-yaml';

export interface Answer {
  status: number;
  headers: http2.IncomingHttpHeaders;
  /** Every Warning header, in order. */
  warnings: string[];
  body: Buffer;
}

export interface Connection {
  open(method: string, path: string, headers?: http2.OutgoingHttpHeaders): http2.ClientHttp2Stream;
  /** Sends strings and buffers as they are, and any other body as JSON. */
  send(method: string, path: string, body?: unknown, headers?: http2.OutgoingHttpHeaders): Promise<Answer>;
  close(): void;
}

interface Kubeconfig {
  clusters: [{ cluster: Record<string, string> }];
  users: [{ user: Record<string, string> }];
}

const pem = (data: string | undefined): Buffer | undefined => (data ? Buffer.from(data, 'base64') : undefined);

/** A bare HTTP/2 connection to the server that a kubeconfig's text names, which must be on loopback. */
export function connect(kubeconfig: string, { anonymous = false } = {}): Connection {
  const { clusters, users } = load(kubeconfig) as Kubeconfig;
  const { server = '', 'certificate-authority-data': ca } = clusters[0].cluster;
  const user = anonymous ? {} : users[0].user;
  if (!/^https:\/\/(127\.|localhost:|\[::1\])/.test(server)) throw new Error(`${server} is not on loopback`);
  const session = http2.connect(server, {
    ca: pem(ca),
    cert: pem(user['client-certificate-data']),
    key: pem(user['client-key-data']),
    maxSessionMemory: 512,
    maxHeaderListPairs: 10_000,
    settings: { initialWindowSize: 4 << 20 },
  });
  // Each stream reports the session's errors itself.
  session.on('connect', () => session.setLocalWindowSize(64 << 20)).on('error', () => {});

  const open: Connection['open'] = (method, path, headers) => {
    const defaults = { accept: 'application/json', 'content-type': 'application/json' };
    const credentials = user.token ? { authorization: `Bearer ${user.token}` } : {};
    const all = { ':method': method, ':path': path, ...defaults, ...credentials, ...headers };
    return session.request(all, { endStream: method === 'GET' });
  };
  const send: Connection['send'] = (method, path, body, extra) =>
    new Promise((resolve, reject) => {
      const stream = open(method, path, extra);
      const chunks: Buffer[] = [];
      stream.on('error', reject).on('data', (chunk: Buffer) => chunks.push(chunk));
      stream.on('close', () => reject(new Error(`${method} ${path}: closed without an answer`)));
      stream.on('response', (headers, _flags, raw: string[] = []) => {
        const warnings = raw.filter((_, index) => index % 2 === 1 && raw[index - 1] === 'warning');
        const status = Number(headers[':status']);
        stream.on('end', () => resolve({ status, headers, warnings, body: Buffer.concat(chunks) }));
      });
      const verbatim = body === undefined || typeof body === 'string' || body instanceof Uint8Array;
      if (method !== 'GET') stream.end(verbatim ? body : JSON.stringify(body));
    });
  return { open, send, close: () => session.destroy() };
}
