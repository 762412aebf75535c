// A node on another machine, through the kubelet's API. Like upstream by default, it does not check the node's certificate.
import type { IncomingMessage } from 'node:http';
import type https from 'node:https';
import { json, text } from 'node:stream/consumers';
import { urlToHttpOptions } from 'node:url';
import type { Pod } from '../../api/generated/core-v1.ts';
import { networkProblem } from '../../api/network-problem.ts';
import { JOINED, KUBELET_PORT, type NodeApi, type PageRequest } from '../../api/node-api.ts';
import { badRequest, StatusError } from '../../api/status.ts';
import { formatTime } from '../../api/time.ts';
import type { Client } from '../../client/client.ts';
import type { KeyPair } from '../../pki/certificates.ts';
import { findCondition } from '../../rules/conditions.ts';
import { sendRequest } from '../../streams/http-request.ts';

const SUMMARY_WITHIN_MS = 10_000;
/** Longer than a node may be silent before it counts as lost. */
const SILENCE_MS = 60_000;

interface Summary {
  pods?: {
    podRef: { uid: string };
    containers?: { name: string; cpu?: { usageNanoCores?: number }; memory?: { workingSetBytes?: number } }[];
  }[];
}

function queryOf(fields: Record<string, string | number | boolean | readonly string[] | undefined>): URLSearchParams {
  const pairs = Object.entries(fields).flatMap(([name, value]) =>
    value === undefined || value === false ? [] : [value].flat().map((each): [string, string] => [name, String(each)]),
  );
  return new URLSearchParams(pairs);
}

function unreachable(error: unknown): never {
  throw error instanceof StatusError
    ? error
    : new StatusError(500, '', `error dialing backend: ${networkProblem(error)}`);
}

function kubeletAt(origin: string, credentials: KeyPair, isLive: boolean): NodeApi {
  const options = (signal: AbortSignal): https.RequestOptions => ({
    ...credentials,
    rejectUnauthorized: false,
    servername: '',
    agent: false,
    signal,
  });
  const send = (request: PageRequest, signal: AbortSignal): Promise<IncomingMessage> =>
    sendRequest({ ...urlToHttpOptions(new URL(origin)), ...options(signal), ...request }).catch(unreachable);
  const get = (path: string, signal: AbortSignal): Promise<IncomingMessage> => send({ method: 'GET', path }, signal);
  const placeOf = ({ metadata }: Pod): string => `${metadata.namespace}/${metadata.name}`;
  return {
    isLive,
    async logs(pod, container, { since, ...rest }, signal) {
      const query = queryOf({ ...rest, sinceTime: since === undefined ? undefined : formatTime(since) });
      const response = await get(`/containerLogs/${placeOf(pod)}/${container}?${query}`, signal);
      if (response.statusCode === 200) return response;
      const message = (await text(response)).trim();
      throw response.statusCode === 400
        ? badRequest(message)
        : new StatusError(response.statusCode ?? 500, '', message);
    },
    async command(pod, container, streamOptions, signal) {
      const flag = (value?: boolean): number | undefined => (value ? 1 : undefined);
      const { command, stdin, stdout, stderr, tty } = streamOptions;
      const query = queryOf({ command, input: flag(stdin), output: flag(stdout), error: flag(stderr), tty: flag(tty) });
      const url = `${origin}/${command ? 'exec' : 'attach'}/${placeOf(pod)}/${container}?${query}`;
      return (await import('../../streams/command.ts'))
        .remoteCommand(url, streamOptions, options(signal))
        .catch(unreachable);
    },
    forward: async (pod, signal) =>
      (await import('../../streams/port-forward.ts'))
        .remoteForwarder(`${origin}/portForward/${placeOf(pod)}`, options(signal))
        .catch(unreachable),
    async usage(pods) {
      const response = await get('/stats/summary?only_cpu_and_memory=true', AbortSignal.timeout(SUMMARY_WITHIN_MS));
      const measured = new Map(
        ((await json(response)) as Summary).pods?.map((each) => [each.podRef.uid, each.containers]),
      );
      return pods.map(({ metadata }) =>
        (measured.get(metadata.uid ?? '') ?? []).map(({ name, cpu, memory }) => ({
          name,
          cpu: cpu?.usageNanoCores ?? 0,
          memory: memory?.workingSetBytes ?? 0,
        })),
      );
    },
    async page(request, signal) {
      const body = await send(request, signal);
      return { code: body.statusCode ?? 502, headers: body.headers, body };
    },
  };
}

/** Only a node with a heartbeat is dialled, so the address in a Node that someone merely wrote down never is. */
export async function remoteNode(client: Client, name: string, credentials: KeyPair): Promise<NodeApi> {
  const { metadata, status } = await client.resource('v1', 'Node').get({ name });
  const lease = await client.resource('coordination.k8s.io/v1', 'Lease').find({ name, namespace: 'kube-node-lease' });
  const host = ['InternalIP', 'ExternalIP', 'Hostname'].flatMap(
    (wanted) => status.addresses?.find(({ type }) => type === wanted)?.address ?? [],
  )[0];
  const heartbeats = [lease?.spec.renewTime, findCondition(status.conditions, 'Ready')?.lastHeartbeatTime];
  if (!host || !heartbeats.some((time) => Math.abs(Date.now() - Date.parse(time ?? '')) < SILENCE_MS))
    throw new StatusError(503, 'ServiceUnavailable', `no kubelet or agent is running on node "${name}"`);
  // Simulated pods have no addresses, and those of host processes mean something on their own machine alone.
  const isLive = !/^(simulated|process):/.test(status.nodeInfo.containerRuntimeVersion);
  if (!isLive && !metadata.annotations?.[JOINED])
    throw new StatusError(
      503,
      'ServiceUnavailable',
      `node "${name}" runs inside another server, which alone can reach it`,
    );
  const origin = `https://${host.includes(':') ? `[${host}]` : host}:${status.daemonEndpoints.kubeletEndpoint.Port || KUBELET_PORT}`;
  return kubeletAt(origin, credentials, isLive);
}
