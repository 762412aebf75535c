// Which node ports are taken.
import type { RangeAllocation } from '../../api/generated/core-v1.ts';
import type { Client } from '../../client/client.ts';
import { revisionOf, type Store } from '../../storage/store.ts';
import { FIRST, heldPorts, LAST, type PortHolders } from './node-ports.ts';

export interface PortBook {
  /** The Services have been replaced. */
  forget?(): void;
  /** `change` may be called more than once, each time with the holders as they then are. */
  update(client: Client, change: (holders: PortHolders) => void): Promise<void>;
}

async function loadHolders(client: Client): Promise<PortHolders> {
  const { items } = await client.resource('v1', 'Service').list();
  return new Map(items.flatMap(({ metadata, spec }) => heldPorts(spec).map((port) => [port, metadata.uid])));
}

/** For a server that has its store to itself: the Services are the record. */
export function privateBook(): PortBook {
  let loading: Promise<PortHolders> | undefined;
  return {
    forget() {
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

function holdersIn({ data }: RangeAllocation): PortHolders {
  const bits = [...BigInt(`0x0${Buffer.from(data ?? '', 'base64').toString('hex')}`).toString(2)].reverse();
  return new Map(bits.flatMap((bit, offset) => (bit === '1' ? [[FIRST + offset, undefined]] : [])));
}

function bitmapOf(holders: PortHolders): string {
  const hex = [...holders.keys()].reduce((bits, port) => bits | (1n << BigInt(port - FIRST)), 0n).toString(16);
  return Buffer.from(hex === '0' ? '' : hex.length % 2 ? `0${hex}` : hex, 'hex').toString('base64');
}

/** Upstream's record: one bit for each port, which does not say whose it is. */
export const sharedBook = (store: Store): PortBook => ({
  async update(client, change) {
    const range = `${FIRST}-${LAST}`;
    for (;;) {
      const record = (await store.get('ranges', 'servicenodeports')) as RangeAllocation | undefined;
      if (record && record.range !== range)
        throw new Error(`etcd has the node ports ${record.range}, and Coracle's are ${range}`);
      const holders = record ? holdersIn(record) : await loadHolders(client);
      const before = bitmapOf(holders);
      change(holders);
      const next: RangeAllocation = {
        kind: 'RangeAllocation',
        apiVersion: 'v1',
        metadata: {},
        range,
        data: bitmapOf(holders),
      };
      if (
        next.data === before ||
        (await store.put('ranges', 'servicenodeports', next, { expected: revisionOf(record) }))
      )
        return;
    }
  },
});
