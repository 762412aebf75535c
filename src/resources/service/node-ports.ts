import type { Service, ServiceSpec } from '../../api/generated/core-v1.ts';
import { internalError, unclassified } from '../../api/status.ts';
import { groupBy } from '../../base/group-by.ts';
import type { Stream } from '../../base/random.ts';
import { allocationOrder } from './bands.ts';
import { requireValid } from './refusal.ts';
import { getsNodePorts, hasHealthCheck, mayHaveNodePorts, nodePortsOf } from './traits.ts';

export interface PortRange {
  first: number;
  last: number;
}

export const NODE_PORTS: PortRange = { first: 30_000, last: 32_767 };

/** How many at the bottom of a range are given out last. */
const reservedOf = (size: number): number => (size < 16 ? 0 : Math.min(Math.max(Math.floor(size / 32), 16), 128));

/** The uid of the Service that holds each node port, where that is known. */
export type PortHolders = Map<number, string | undefined>;

export const heldPorts = (spec: ServiceSpec): number[] => nodePortsOf(spec).concat(spec.healthCheckNodePort || []);

/** Chooses node ports for one write. */
export class PortClaim {
  readonly taken = new Set<number>();
  readonly #range: PortRange;
  readonly #holders: PortHolders;
  readonly #draft: Service;
  readonly #rehearsal: boolean;
  readonly #stream: Stream;

  constructor(range: PortRange, holders: PortHolders, draft: Service, rehearsal: boolean, stream: Stream) {
    this.#range = range;
    this.#holders = holders;
    this.#draft = draft;
    this.#rehearsal = rehearsal;
    this.#stream = stream;
  }

  fill(old: ServiceSpec | undefined): void {
    const { spec } = this.#draft;
    if (mayHaveNodePorts(spec)) {
      if (old) this.#fillChanged(old);
      else this.#fillNew();
    }
    if (!hasHealthCheck(spec) || (old && hasHealthCheck(old))) return;
    const wanted = spec.healthCheckNodePort;
    const obstacle = wanted && this.#take(wanted);
    if (obstacle) throw internalError(`failed to allocate requested HealthCheck NodePort ${wanted}: ${obstacle}`);
    spec.healthCheckNodePort ||= this.#takeAny('HealthCheck NodePort 0');
  }

  /** In a new Service, the protocols of one port number share a node port unless they ask for their own. */
  #fillNew(): void {
    const { spec } = this.#draft;
    const shared = new Map<number, number>();
    const asked = groupBy(
      spec.ports?.filter(({ nodePort }) => nodePort),
      ({ port }) => port,
    );
    for (const [index, port] of (spec.ports ?? []).entries()) {
      if (!port.nodePort && !getsNodePorts(spec)) continue;
      const sibling = shared.get(port.port);
      port.nodePort ||= sibling ?? asked.get(port.port)?.[0]?.nodePort;
      if (!port.nodePort) port.nodePort = this.#takeAny('nodePort');
      else if (port.nodePort !== sibling) this.#takeExactly(port.nodePort, index);
      shared.set(port.port, sibling ?? port.nodePort);
    }
  }

  #fillChanged(old: ServiceSpec): void {
    const { spec } = this.#draft;
    const held = new Set(nodePortsOf(old));
    const seen = new Set<string>();
    for (const [index, port] of (spec.ports ?? []).entries()) {
      if (!port.nodePort && !getsNodePorts(spec)) continue;
      if (!port.nodePort) port.nodePort = this.#takeAny('nodePort');
      else if (!held.has(port.nodePort)) {
        this.#takeExactly(port.nodePort, index);
        held.add(port.nodePort);
      }
      const key = `{${port.protocol} ${port.nodePort}}`;
      if (seen.has(key)) throw unclassified(`duplicate nodePort: ${key}`);
      seen.add(key);
    }
  }

  /** Returns what is in the way, if anything. Upstream's dry runs do not check the range. */
  #take(port: number): string | undefined {
    const { first, last } = this.#range;
    if (!this.#rehearsal && (port < first || port > last))
      return `provided port is not in the valid range. The range of valid ports is ${first}-${last}`;
    if (this.#holders.has(port) || this.taken.has(port)) return 'provided port is already allocated';
    this.taken.add(port);
    return undefined;
  }

  #takeExactly(port: number, index: number): void {
    const obstacle = this.#take(port);
    if (obstacle)
      requireValid(this.#draft, (at) => at.field('ports').item(index).field('nodePort').invalid(port, obstacle));
  }

  #takeAny(purpose: string): number {
    const { first, last } = this.#range;
    if (this.#rehearsal) {
      // Upstream's dry runs count on from the last port taken, or from just beyond the range.
      let port = ([...this.taken].at(-1) ?? last + 1) + 1;
      while (this.#take(port)) port++;
      return port;
    }
    const size = last - first + 1;
    for (const offset of allocationOrder(BigInt(size), BigInt(reservedOf(size)), this.#stream)) {
      if (!this.#take(first + Number(offset))) return first + Number(offset);
    }
    throw internalError(`failed to allocate a ${purpose}: range is full`);
  }
}
