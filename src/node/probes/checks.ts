// One try of a probe or a hook.

import { once } from 'node:events';
import net from 'node:net';
import { urlToHttpOptions } from 'node:url';
import type { Container, HTTPGetAction, Probe } from '../../api/generated/core-v1.ts';
import { networkProblem } from '../../api/network-problem.ts';
import { shortVersion } from '../../api/version.ts';
import { decodePlain, encodePlain, type Messages } from '../../codec/protobuf/plain.ts';
import { probePortOf } from '../../rules/probes.ts';
import type { LiveRuntime } from '../../runtime/runtime.ts';
import { GRPC, GrpcChannel, GrpcError } from '../../streams/grpc.ts';
import { sendRequest } from '../../streams/http-request.ts';
import { ExpansionBudget, expand } from '../inputs/expansion.ts';

const HEALTH: Messages = { Request: [['service', 1, 'string', '']], Response: [['status', 1, 'int', '']] };
const HEALTH_STATES = ['UNKNOWN', 'SERVING', 'NOT_SERVING', 'SERVICE_UNKNOWN'];
const MAX_REDIRECTS = 10;

export interface Subject {
  live: LiveRuntime;
  uid: string;
  address: string;
  container: Container;
  kubeletVersion: string;
}

/** Resolves to the status code, or to why there is none. A redirect is followed only on the same host. */
export async function httpStatus(
  subject: Subject,
  action: HTTPGetAction,
  agent: string,
  seconds: number,
): Promise<number | string> {
  const { scheme = 'HTTP', host = subject.address, port, path = '', httpHeaders = [] } = action;
  const given = Object.fromEntries(httpHeaders.map(({ name, value }) => [name.toLowerCase(), value]));
  const options = {
    headers: { 'user-agent': `${agent}/${shortVersion(subject.kubeletVersion)}`, accept: '*/*', ...given },
    agent: false,
    rejectUnauthorized: false,
    signal: AbortSignal.timeout(seconds * 1000),
  };
  let url = new URL(
    `${scheme}://${host.includes(':') ? `[${host}]` : host}:${probePortOf(subject.container, port)}/${path.replace(/^\//, '')}`,
  );
  try {
    for (let redirects = 0; ; redirects++) {
      const response = await sendRequest({ ...urlToHttpOptions(url), ...options });
      const { statusCode = 0, headers } = response;
      response.destroy();
      const next =
        statusCode >= 300 && statusCode < 400 && headers.location ? new URL(headers.location, url) : undefined;
      if (next?.hostname !== url.hostname) return statusCode;
      if (redirects === MAX_REDIRECTS) throw new Error('stopped after 10 redirects');
      url = next;
    }
  } catch (error) {
    return `Get "${url}": ${networkProblem(error)}`;
  }
}

async function checkHealth(
  address: string,
  port: number,
  service: string | undefined,
  seconds: number,
): Promise<string | undefined> {
  const channel = new GrpcChannel(`http://${address}:${port}`);
  try {
    const answer = await channel.call(
      '/grpc.health.v1.Health/Check',
      encodePlain(HEALTH, 'Request', { service }),
      AbortSignal.timeout(seconds * 1000),
    );
    const { status = 0 } = decodePlain<{ status?: number }>(HEALTH, 'Response', answer);
    return status === 1 ? undefined : `service unhealthy (responded with "${HEALTH_STATES[status]}")`;
  } catch (error) {
    if (!(error instanceof GrpcError)) throw error;
    if (error.code === GRPC.unavailable)
      return `timeout: failed to connect service "${address}:${port}" within ${seconds}s: context deadline exceeded`;
    return error.code === GRPC.deadlineExceeded
      ? `timeout: health rpc did not complete within ${seconds}s`
      : `error: health rpc probe failed: ${error.full}`;
  } finally {
    channel.close();
  }
}

/** Resolves to why the probe failed, if it did. It throws if it could not be tried at all. */
export async function check(
  subject: Subject,
  { exec, httpGet, tcpSocket, grpc, timeoutSeconds = 1 }: Probe,
): Promise<string | undefined> {
  const { live, uid, address, container } = subject;
  if (httpGet) {
    const status = await httpStatus(subject, httpGet, 'kube-probe', timeoutSeconds);
    if (typeof status === 'string') return status;
    return status >= 200 && status < 400 ? undefined : `HTTP probe failed with statuscode: ${status}`;
  }
  if (tcpSocket) {
    const socket = net.connect({
      host: tcpSocket.host ?? address,
      port: probePortOf(subject.container, tcpSocket.port),
      signal: AbortSignal.timeout(timeoutSeconds * 1000),
    });
    return once(socket, 'connect').then(() => void socket.destroy(), networkProblem);
  }
  if (grpc) return checkHealth(address, grpc.port, grpc.service ?? undefined, timeoutSeconds);
  const literals = new Map(container.env?.map(({ name, value = '' }) => [name, value]));
  const budget = new ExpansionBudget();
  const command = (exec?.command ?? []).map((word) => expand(word, literals, budget));
  const result = await live.execute(uid, container.name, command, timeoutSeconds);
  if (!result) return `command timed out: "${command.join(' ')}" timed out after ${timeoutSeconds}s`;
  return result.code === 0 ? undefined : result.output;
}
