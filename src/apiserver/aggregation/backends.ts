import type { IncomingMessage, OutgoingHttpHeaders } from 'node:http';
import https from 'node:https';
import type { Readable } from 'node:stream';
import type { APIService } from '../../api/generated/apiregistration-v1.ts';
import type { User } from '../../api/object.ts';
import { availabilityOf } from '../../rules/api-service.ts';
import { type Dialer, type ServiceRef, trusting } from '../outbound/dialer.ts';
import { readAll } from '../outbound/webhooks.ts';
import { type FrontProxy, identityHeaders } from './front-proxy.ts';

const AGGREGATOR: User = { name: 'system:kube-aggregator', groups: ['system:masters'] };
const OWN_REQUEST_MS = 5000;
const DOCUMENT_BYTES = 16 * 1024 * 1024;

export interface BackendRequest {
  method: string;
  path: string;
  headers: OutgoingHttpHeaders;
  user: User;
  body?: Readable;
  signal: AbortSignal;
}

/** Where one backend is, and how to check its certificate. */
export type Backend = https.RequestOptions & { host: string; port: number };

export const serviceOf = ({ spec }: APIService): Required<ServiceRef> => ({
  namespace: '',
  name: '',
  port: 443,
  ...spec.service,
});

/** Requests to aggregated APIs, on behalf of users or of the API server itself. */
export class Backends {
  readonly dialer: Dialer;
  readonly #frontProxy: FrontProxy;
  readonly #stopping: AbortSignal;

  constructor(dialer: Dialer, frontProxy: FrontProxy, stopping: AbortSignal) {
    this.dialer = dialer;
    this.#frontProxy = frontProxy;
    this.#stopping = stopping;
  }

  /** Throws if there is nothing to dial. */
  async locate(apiService: APIService): Promise<Backend> {
    const { caBundle, insecureSkipTLSVerify } = apiService.spec;
    const address = await this.dialer.resolve(serviceOf(apiService));
    return { ...trusting(caBundle), ...address, rejectUnauthorized: !insecureSkipTLSVerify };
  }

  /** Undefined unless requests may be passed on to it now. */
  async available(apiService: APIService): Promise<Backend | undefined> {
    return availabilityOf(apiService)?.status === 'True' ? this.locate(apiService).catch(() => undefined) : undefined;
  }

  /** Resolves as soon as the answer begins. After a 101, the answer's socket is the caller's. */
  send(backend: Backend, wanted: BackendRequest): Promise<IncomingMessage> {
    const { user, body, headers, ...rest } = wanted;
    return new Promise((resolve, reject) => {
      this.#stopping.throwIfAborted();
      const request = https.request({
        ...backend,
        ...rest,
        ...this.#frontProxy.credentials(),
        agent: this.dialer.agent(),
        headers: { ...headers, ...identityHeaders(user) },
      });
      let answered = false;
      request.on('response', (response) => {
        answered = true;
        resolve(response);
      });
      if (headers.upgrade) {
        request.on('upgrade', (response, socket, head) => {
          socket.on('error', () => {}).unshift(head);
          resolve(response);
        });
      }
      request.on('error', (error: NodeJS.ErrnoException) => {
        // The backend may have closed an idle connection just as we took it up.
        const stale = request.reusedSocket && error.code === 'ECONNRESET' && !answered;
        if (stale && rest.method === 'GET' && !body) resolve(this.send(backend, wanted));
        else reject(error);
      });
      request.on('close', () => reject(new Error('EOF')));
      if (body) body.on('aborted', () => request.destroy()).pipe(request);
      else request.end();
    });
  }

  /** A GET as the API server itself, limited in time and size. */
  async read(backend: Backend, path: string, accept = 'application/json'): Promise<{ status: number; text: string }> {
    const signal = AbortSignal.timeout(OWN_REQUEST_MS);
    const response = await this.send(backend, { method: 'GET', path, headers: { accept }, user: AGGREGATOR, signal });
    return { status: response.statusCode ?? 0, text: await readAll(response, DOCUMENT_BYTES) };
  }
}
