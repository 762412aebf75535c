// Every HTTP/1.1 request that the cluster makes: to webhooks, aggregated APIs, kubelets, runtimes and pods.
import http from 'node:http';
import https from 'node:https';
import { Readable } from 'node:stream';

export interface OutboundRequest extends https.RequestOptions {
  body?: Buffer | Readable;
  /** Whether to send it again if the server closed an idle connection just as we took it up. */
  mayRepeat?(): boolean;
}

/** Resolves as soon as the answer begins. After a 101, the answer's socket is the caller's. The default is HTTPS. */
export function sendRequest(outbound: OutboundRequest): Promise<http.IncomingMessage> {
  const { body, mayRepeat, ...options } = outbound;
  return new Promise((resolve, reject) => {
    const request = (options.protocol === 'http:' ? http : https).request(options);
    let isAnswered = false;
    request.on('response', (response) => {
      isAnswered = true;
      resolve(response);
    });
    if (options.headers && 'upgrade' in options.headers) {
      request.on('upgrade', (response, socket, head) => {
        socket.on('error', () => {}).unshift(head);
        resolve(response);
      });
    }
    request.on('error', (error: NodeJS.ErrnoException) => {
      const isStale = request.reusedSocket && error.code === 'ECONNRESET' && !isAnswered;
      if (isStale && mayRepeat?.()) resolve(sendRequest(outbound));
      else reject(error);
    });
    request.on('close', () => isAnswered || reject(new Error('EOF')));
    if (body instanceof Readable) body.on('aborted', () => request.destroy()).pipe(request);
    else request.end(body);
  });
}

export async function readText(response: http.IncomingMessage, limit: number): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of response) {
    size += chunk.length;
    if (size > limit) throw new Error(`the answer is larger than ${limit} bytes`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}
