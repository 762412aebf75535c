// Services for pods that are host processes: a relay at each Service's loopback address, and names in /etc/hosts.
import { once } from 'node:events';
import net from 'node:net';
import type { Pod, Service } from '../../api/generated/core-v1.ts';
import type { Address } from '../../api/service-map.ts';
import { messageOf } from '../../base/log.ts';
import type { ControllerContext, Outcome } from '../../client/controller.ts';
import { DOMAIN } from '../../rules/containers.ts';
import { Balancer } from './balancer.ts';
import { openRelay, type Relay } from './relay.ts';
import { affinitySeconds, clusterAddress, type Directory, readyEndpoints, routesOf } from './services.ts';

const RETRY_MS = 250;

const isLoopback = (host: string | undefined): host is string => !!host?.startsWith('127.');

/** A cluster that was founded without host processes has its Services in another range, so each gets a second address. */
const onLoopback = (address: string): string => address.replace(/^\d+\./, '127.');

/** The Service as a host process is told of it. */
export const seenFromHost = (service: Service): Service => ({
  ...service,
  spec: { ...service.spec, clusterIP: service.spec.clusterIP && onLoopback(service.spec.clusterIP) },
});

async function answers({ host, port }: Address): Promise<boolean> {
  const socket = net.connect({ host, port, signal: AbortSignal.timeout(RETRY_MS) });
  return once(socket, 'connect').then(
    () => !!socket.destroy(),
    () => false,
  );
}

export function hostsLines(directory: Directory, pod: Pod): string[] {
  return directory.services.list().flatMap((service) => {
    const { name, namespace } = service.metadata;
    const names = [
      `${name}.${namespace}.svc.${DOMAIN}`,
      `${name}.${namespace}.svc`,
      `${name}.${namespace}`,
      ...(namespace === pod.metadata.namespace ? [name] : []),
    ];
    const endpoints = readyEndpoints(directory, service).map(({ addresses, hostname }) => ({
      ip: addresses?.[0],
      hostname,
    }));
    const clusterIP = clusterAddress(service);
    const own = clusterIP ? [onLoopback(clusterIP)] : endpoints.map(({ ip }) => ip);
    const members = endpoints.flatMap(({ ip, hostname }) =>
      hostname && isLoopback(ip) ? [ip, ...names.map((each) => `${hostname}.${each}`)].join('\t') : [],
    );
    return [...own.filter(isLoopback).map((ip) => [ip, ...names].join('\t')), ...members];
  });
}

export class LoopbackProxy {
  readonly #context: ControllerContext;
  readonly #directory: Directory;
  /** By address. One that could not be opened is not tried again. */
  readonly #relays = new Map<string, { relay?: Relay; balancer: Balancer }>();

  constructor(context: ControllerContext, directory: Directory) {
    this.#context = context;
    this.#directory = directory;
  }

  async sync(): Promise<Outcome> {
    const wanted = routesOf(this.#directory).flatMap(({ service, port, clusterIP, backends }) => {
      const places = [
        { host: onLoopback(clusterIP), port: port.port },
        ...(port.nodePort ? [{ host: '127.0.0.1', port: port.nodePort }] : []),
      ];
      const local = port.protocol === 'TCP' ? backends.filter(({ host }) => isLoopback(host)) : [];
      return places.flatMap((at) =>
        local.length > 0 ? { key: `${at.host}:${at.port}`, at, service, backends: local } : [],
      );
    });
    for (const [key, { relay }] of this.#relays) {
      if (!wanted.some((each) => each.key === key) && this.#relays.delete(key)) relay?.close();
    }
    let isPending = false;
    for (const { key, at, service, backends } of wanted) {
      const known = this.#relays.get(key);
      const balancer = known?.balancer ?? new Balancer();
      balancer.backends = backends;
      balancer.affinitySeconds = affinitySeconds(service);
      // The pod may be about to listen on this port of every address, which a relay would prevent and make needless.
      const rival = !known && backends.find(({ port }) => port === at.port);
      if (rival && !(await answers(rival))) isPending = true;
      else if (!known) {
        const entry: { relay?: Relay; balancer: Balancer } = { balancer };
        this.#relays.set(key, entry);
        entry.relay = await openRelay(at, (from) => balancer.pick(from, Date.now())).catch((error) => {
          const subject = {
            apiVersion: 'v1',
            kind: 'Service',
            namespace: service.metadata.namespace,
            name: service.metadata.name,
            uid: service.metadata.uid,
          };
          if (!rival)
            this.#context.events.warning(
              subject,
              'FailedToListen',
              `Pods cannot reach this Service at ${key}: ${messageOf(error)}`,
            );
          return undefined;
        });
        if (this.#context.signal.aborted) this.close();
      }
    }
    return isPending ? { requeueAfter: RETRY_MS } : {};
  }

  close(): void {
    for (const { relay } of this.#relays.values()) relay?.close();
  }
}
