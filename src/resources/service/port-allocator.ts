// Which node ports are taken.
import type { RangeAllocation, Service } from '../../api/generated/core-v1.ts';
import type { Client } from '../../client/client.ts';
import { revisionOf, type Store } from '../../storage/store.ts';
import { heldPorts, NODE_PORTS, type PortHolders, type PortRange } from './node-ports.ts';

export interface PortAllocator {
  /** The cluster has started, or its Services have been replaced. */
  start(): Promise<void>;
  /** `change` may be called more than once, each time with the holders as they then are. */
  update(client: Client, change: (holders: PortHolders) => void): Promise<void>;
}

/** A port is taken before its Service is stored, and no request lasts longer than this. */
export const LEAK_AFTER_MS = 60_000;

const holdersAmong = (services: readonly Service[]): PortHolders =>
  new Map(services.flatMap(({ metadata, spec }) => heldPorts(spec).map((port) => [port, metadata.uid])));

const loadHolders = async (client: Client): Promise<PortHolders> =>
  holdersAmong((await client.resource('v1', 'Service').list()).items);

/** For a server that has its store to itself: the Services are the record. */
export function localPortAllocator(): PortAllocator {
  let loading: Promise<PortHolders> | undefined;
  return {
    async start() {
      loading = undefined;
    },
    async update(client, change) {
      loading ??= loadHolders(client).catch((error) => {
        loading = undefined;
        throw error;
      });
      change(await loading);
    },
  };
}

function holdersIn({ data, range }: RangeAllocation): PortHolders {
  const first = Number.parseInt(range, 10);
  const bits = [...BigInt(`0x0${Buffer.from(data ?? '', 'base64').toString('hex')}`).toString(2)].reverse();
  return new Map(bits.flatMap((bit, offset) => (bit === '1' ? [[first + offset, undefined]] : [])));
}

function bitmapOf(holders: PortHolders, { first, last }: PortRange): string {
  const hex = [...holders.keys()]
    .filter((port) => port >= first && port <= last)
    .reduce((bits, port) => bits | (1n << BigInt(port - first)), 0n)
    .toString(16);
  return Buffer.from(hex === '0' ? '' : hex.length % 2 ? `0${hex}` : hex, 'hex').toString('base64');
}

/**
 * Upstream's record: one bit for each port, which does not say whose it is. It and a Service are separate writes, so a
 * crash can leave a bit that no Service has. Each use of the record puts it right.
 */
export function sharedPortAllocator(store: Store, now: () => number = Date.now, chosen?: PortRange): PortAllocator {
  const ports = chosen ?? NODE_PORTS;
  const range = `${ports.first}-${ports.last}`;
  /** Since when each such bit has been seen. */
  let unheldSince = new Map<number, number>();

  async function read(): Promise<{ record?: RangeAllocation; holders: PortHolders }> {
    const record = (await store.get('ranges', 'servicenodeports')) as RangeAllocation | undefined;
    const { objects, unreadable } = await store.list('services/specs', { cached: true });
    const holders = holdersAmong(objects as Service[]);
    const unheld = [...(record ? holdersIn(record).keys() : [])].filter((port) => !holders.has(port));
    unheldSince = new Map(unheld.map((port) => [port, unheldSince.get(port) ?? now()]));
    for (const [port, since] of unheldSince)
      if (unreadable || now() - since < LEAK_AFTER_MS) holders.set(port, undefined);
    return { record, holders };
  }

  return {
    // Whatever is wrong with the record is reported to those who write Services, and is no reason not to start.
    start: () =>
      read().then(
        () => {},
        () => {},
      ),
    async update(_, change) {
      for (;;) {
        const { record, holders } = await read();
        if (record && record.range !== range && !chosen)
          throw new Error(`etcd has the node ports ${record.range}, and Coracle's are ${range}`);
        const before = bitmapOf(record ? holdersIn(record) : holders, ports);
        change(holders);
        // A port that has just been given out or taken back is not the leak that it was.
        for (const port of unheldSince.keys()) if (holders.get(port) || !holders.has(port)) unheldSince.delete(port);
        const data = bitmapOf(holders, ports);
        const next: RangeAllocation = { kind: 'RangeAllocation', apiVersion: 'v1', metadata: {}, range, data };
        if (data === before || (await store.put('ranges', 'servicenodeports', next, { expected: revisionOf(record) })))
          return;
      }
    },
  };
}
