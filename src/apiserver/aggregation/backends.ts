import type { IncomingMessage, OutgoingHttpHeaders } from 'node:http';
import type https from 'node:https';
import type { Readable } from 'node:stream';
import type { APIService } from '../../api/generated/apiregistration-v1.ts';
import type { User } from '../../api/object.ts';
import { availabilityOf } from '../../rules/api-service.ts';
import { readText, sendRequest } from '../../streams/http-request.ts';
import { type Dialer, type ServiceRef, trusting } from '../outbound/dialer.ts';
import { type FrontProxy, identityHeaders } from './front-proxy.ts';

const AGGREGATOR: User = { name: 'system:kube-aggregator', groups: ['system:masters'] };
const OWN_REQUEST_MS = 5000;
const DOCUMENT_BYTES = 16 * 1024 * 1024;

export interface BackendRequest {
  method: string;
  path: string;
  headers: OutgoingHttpHeaders;
  user: User;
  body?: Buffer | Readable;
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
  async send(backend: Backend, { user, headers, ...request }: BackendRequest): Promise<IncomingMessage> {
    this.#stopping.throwIfAborted();
    return sendRequest({
      ...backend,
      ...request,
      ...this.#frontProxy.credentials(),
      agent: this.dialer.agent(),
      headers: { ...headers, ...identityHeaders(user) },
      mayRepeat: () => request.method === 'GET' && !request.body && !this.#stopping.aborted,
    });
  }

  /** A GET as the API server itself, limited in time and size. */
  async read(backend: Backend, path: string, accept = 'application/json'): Promise<{ status: number; text: string }> {
    const signal = AbortSignal.timeout(OWN_REQUEST_MS);
    const response = await this.send(backend, { method: 'GET', path, headers: { accept }, user: AGGREGATOR, signal });
    return { status: response.statusCode ?? 0, text: await readText(response, DOCUMENT_BYTES) };
  }
}
