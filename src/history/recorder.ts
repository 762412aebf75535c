// What a cluster remembers. It keeps the store's own objects, so recording copies and compares nothing.
import type { Lease } from '../api/generated/coordination-v1.ts';
import type { Event, Node } from '../api/generated/core-v1.ts';
import type { KubeObject } from '../api/object.ts';
import { fieldDiff } from '../base/field-diff.ts';
import type { Action } from '../registry/authorizer.ts';
import type { Change } from '../storage/store.ts';
import { withoutGeneratedNames } from './retries.ts';

export const HISTORY_BYTES = 32 * 2 ** 20;
/** What a record takes beside the object that only it still holds. */
const RECORD_BYTES = 256;
/** A refusal that comes again within this time is counted, and not kept again. */
const REPEAT_MS = 60_000;
const MAX_MESSAGE = 4096;

export interface ChangeRecord {
  id: number;
  time: number;
  change: Change;
}

export interface Refusal {
  user: string;
  fieldManager: string;
  action: Action;
  /** Empty if the resource is not served. */
  kind: string;
  code: number;
  reason: string;
  message: string;
  cause?: number;
}

export interface RefusalRecord extends Refusal {
  id: number;
  time: number;
  lastTime: number;
  count: number;
  signature: string;
}

export type HistoryRecord = ChangeRecord | RefusalRecord;

export const objectOf = ({ change }: ChangeRecord): KubeObject => (change.object ?? change.previous) as KubeObject;

export const eventIn = (record: HistoryRecord): Event | undefined =>
  'change' in record && record.change.object?.kind === 'Event' && record.change.object.apiVersion === 'v1'
    ? (record.change.object as Event)
    : undefined;

const bytesOf = (record: HistoryRecord): number =>
  RECORD_BYTES + ('change' in record ? record.change.previousSize : 2 * record.signature.length);

function isHeartbeat(collection: string, { object, previous, author }: Change): boolean {
  if (!object || !previous) return false;
  if (collection === 'leases') {
    const { spec: now } = object as Lease;
    const { spec: before } = previous as Lease;
    return (
      now.renewTime !== before.renewTime &&
      now.holderIdentity === before.holderIdentity &&
      now.leaseTransitions === before.leaseTransitions
    );
  }
  if (collection !== 'minions' || author?.subresource !== 'status') return false;
  const changes = [...fieldDiff((previous as Node).status, (object as Node).status)];
  return changes.length > 0 && changes.every(({ path }) => path.endsWith('.lastHeartbeatTime'));
}

export class Recorder {
  forgotten = 0;
  #records: (HistoryRecord | undefined)[] = [];
  #head = 0;
  #bytes = 0;
  #last = 0;
  readonly #refusals = new Map<string, RefusalRecord>();
  readonly #limit: number;

  constructor(limit = HISTORY_BYTES) {
    this.#limit = limit;
  }

  get last(): number {
    return this.#last;
  }

  /** Oldest first. */
  records(): HistoryRecord[] {
    return this.#records.slice(this.#head) as HistoryRecord[];
  }

  changed(collection: string, change: Change, time: number): void {
    if (!isHeartbeat(collection, change)) this.#add({ id: ++this.#last, time, change });
  }

  refused(refusal: Refusal, time: number): void {
    const { user, action } = refusal;
    // A slice would keep the whole of a long message alive.
    const message = Buffer.from(refusal.message.slice(0, MAX_MESSAGE)).toString();
    const gist = withoutGeneratedNames(`${action.name} ${message}`);
    const signature = `${user} ${action.verb} ${action.plural}/${action.subresource} ${action.namespace} ${gist}`;
    const earlier = this.#refusals.get(signature);
    if (earlier && time - earlier.lastTime < REPEAT_MS) {
      earlier.count++;
      earlier.lastTime = time;
      return;
    }
    const record = { ...refusal, message, id: ++this.#last, time, lastTime: time, count: 1, signature };
    this.#refusals.set(signature, record);
    this.#add(record);
  }

  /** Ids go on from where they were. */
  clear(): void {
    this.#records = [];
    this.#refusals.clear();
    this.#head = 0;
    this.#bytes = 0;
    this.forgotten = 0;
  }

  #add(record: HistoryRecord): void {
    this.#records.push(record);
    this.#bytes += bytesOf(record);
    while (this.#bytes > this.#limit) {
      const oldest = this.#records[this.#head] as HistoryRecord;
      this.#records[this.#head++] = undefined;
      this.#bytes -= bytesOf(oldest);
      this.forgotten++;
      if ('signature' in oldest && this.#refusals.get(oldest.signature) === oldest)
        this.#refusals.delete(oldest.signature);
    }
    if (this.#head * 2 <= this.#records.length) return;
    this.#records = this.#records.slice(this.#head);
    this.#head = 0;
  }
}
