import type { Service } from '../../api/generated/core-v1.ts';
import { bitsOf, type Cidr, cidrContains, formatCidr, formatIp, networkOf, parseCidr, parseIp } from '../../api/ip.ts';
import { internalError } from '../../api/status.ts';
import type { Stream } from '../../base/random.ts';
import type { Client } from '../../client/client.ts';
import { findCondition } from '../../rules/conditions.ts';
import { allocationOrder } from './bands.ts';
import { recordAddress, recordsOf } from './ip-records.ts';
import { requireValid } from './refusal.ts';
import { hasClusterIp } from './traits.ts';

/** A ServiceCIDR counts as ready until it says otherwise, so it works with no controller running. */
async function readyRanges(client: Client, family: string): Promise<Cidr[]> {
  const { items } = await client.resource('networking.k8s.io/v1', 'ServiceCIDR').list();
  return items
    .filter(({ metadata }) => !metadata.deletionTimestamp)
    .filter(({ status }) => (findCondition(status.conditions, 'Ready')?.status ?? 'True') === 'True')
    .flatMap(({ spec }) => spec.cidrs?.flatMap((text) => parseCidr(text) ?? []) ?? [])
    .filter(({ ip }) => `IPv${ip.family}` === family);
}

const sizeOf = ({ ip, length }: Cidr): bigint => 1n << BigInt(bitsOf(ip) - length);

/** Neither the network's own address nor IPv4's broadcast address can be used. */
const usableCount = (range: Cidr): bigint => sizeOf(range) - (range.ip.family === 4 ? 2n : 1n);

function* candidatesIn(range: Cidr, stream: Stream): Iterable<string> {
  const { family, value } = networkOf(range);
  const size = Number(sizeOf(range));
  const reserved = size < 16 ? 0 : Math.min(Math.max(size / 16, 16), 256);
  for (const offset of allocationOrder(usableCount(range), BigInt(reserved), stream))
    yield formatIp({ family, value: value + 1n + offset });
}

/** Takes cluster IPs for one write. A `rehearsal` records nothing and, like upstream's, does not look for collisions. */
export class AddressClaim {
  readonly taken: string[] = [];
  readonly #client: Client;
  readonly #draft: Service;
  readonly #rehearsal: boolean;
  readonly #stream: Stream;

  constructor(client: Client, draft: Service, rehearsal: boolean, stream: Stream) {
    this.#client = client;
    this.#draft = draft;
    this.#rehearsal = rehearsal;
    this.#stream = stream;
  }

  /** Gives the draft an address for each of its families that `old` had none for. */
  async fill(old: Service | undefined): Promise<void> {
    const { spec } = this.#draft;
    if (!hasClusterIp(spec) || (old?.spec.clusterIP || spec.clusterIP) === 'None') return;
    // One that was created through its status may have no address, and no update gives it one.
    if (old && hasClusterIp(old.spec) && !old.spec.clusterIPs?.length) return;
    const addresses = [...(spec.clusterIPs ?? [])];
    for (const [index, family] of (spec.ipFamilies ?? []).entries()) {
      if (index < (old?.spec.clusterIPs?.length ?? 0)) continue;
      const ranges = await readyRanges(this.#client, family);
      const wanted = addresses[index];
      if (wanted) await this.#takeExactly(wanted, ranges);
      else addresses[index] = await this.#takeAny(ranges);
    }
    spec.clusterIPs = addresses;
    spec.clusterIP = addresses[0];
  }

  async #record(address: string): Promise<boolean> {
    const recorded = await recordAddress(this.#client, address, this.#draft);
    if (recorded) this.taken.push(address);
    return recorded;
  }

  async #obstacleTo(wanted: string, ranges: Cidr[]): Promise<string | undefined> {
    const ip = parseIp(wanted);
    const containing = ranges.filter((range) => ip && cidrContains(range, ip));
    const [nearest = this.#rehearsal ? ranges[0] : undefined] = containing;
    if (!ip || !nearest) return 'the provided network does not match the current range';
    const usable = containing.some((range) => {
      const offset = ip.value - networkOf(range).value;
      return offset > 0n && offset <= usableCount(range);
    });
    if (usable)
      return this.#rehearsal || (await this.#record(formatIp(ip))) ? undefined : 'provided IP is already allocated';
    if (!this.#rehearsal) return 'the provided network does not match the current range';
    return `the provided IP (${formatIp(ip)}) is not in the valid range. The range of valid IPs is ${formatCidr(nearest)}`;
  }

  async #takeExactly(wanted: string, ranges: Cidr[]): Promise<void> {
    const obstacle = await this.#obstacleTo(wanted, ranges);
    if (!obstacle) return;
    requireValid(this.#draft, (at) =>
      at.field('clusterIPs').invalid(this.#draft.spec.clusterIPs, `failed to allocate IP ${wanted}: ${obstacle}`),
    );
  }

  async #takeAny(ranges: Cidr[]): Promise<string> {
    for (const range of ranges) {
      if (this.#rehearsal) return formatIp(networkOf(range));
      for (const address of candidatesIn(range, this.#stream)) {
        if (!(await recordsOf(this.#client).find({ name: address })) && (await this.#record(address))) return address;
      }
    }
    throw internalError('failed to allocate a serviceIP: range is full');
  }
}
