import type { QueuingConfiguration } from '../../api/generated/flowcontrol-v1.ts';
import { Turns } from './turns.ts';

const RECHECK_MS = 10;

export interface Ticket {
  flow: string;
  seats: number;
  isWrite: boolean;
}

export type Rejection = 'concurrency-limit' | 'queue-full' | 'time-out';

interface Waiter {
  ticket: Ticket;
  /** Absent once it has given up. */
  admit?: () => void;
}

/** The seats of one priority level, and the requests that wait for them. */
export class Level {
  limit = Infinity;
  /** Without it, a request that finds no seat is refused. */
  queuing: QueuingConfiguration | undefined;
  executing = 0;
  readonly #isStalled: () => boolean;
  readonly #waiting = new Turns<Waiter>();
  #taken = 0;
  #takenByWrites = 0;
  #recheck: NodeJS.Timeout | undefined;

  constructor(isStalled: () => boolean) {
    this.#isStalled = isStalled;
  }

  get queued(): number {
    return this.#waiting.size;
  }

  /** Gives why the request is refused, or nothing once it has its seats. */
  enter(ticket: Ticket, patienceMs: number): Rejection | undefined | Promise<Rejection | undefined> {
    if (this.#waiting.size === 0 && this.#hasRoom) return void this.#seat(ticket, 1);
    if (!this.queuing) return 'concurrency-limit';
    const { queues, handSize, queueLengthLimit } = this.queuing;
    const isFull =
      this.#waiting.waiting(ticket.flow) >= handSize * queueLengthLimit || this.queued >= queues * queueLengthLimit;
    if (isFull) return 'queue-full';
    return new Promise((resolve) => {
      const waiter: Waiter = { ticket };
      const timer = setTimeout(() => {
        waiter.admit = undefined;
        resolve('time-out');
      }, patienceMs).unref();
      waiter.admit = () => resolve(void clearTimeout(timer));
      this.#waiting.add(ticket.flow, waiter);
      this.dispatch();
    });
  }

  leave(ticket: Ticket): void {
    this.#seat(ticket, -1);
    this.dispatch();
  }

  dispatch(): void {
    while (this.#waiting.size > 0 && this.#hasRoom) {
      const waiter = this.#waiting.take();
      if (waiter?.admit) this.#seat(waiter.ticket, 1);
      waiter?.admit?.();
    }
    // Nothing tells of a stall's beginning.
    if (this.#waiting.size === 0 || this.#takenByWrites === 0 || this.#recheck) return;
    this.#recheck = setTimeout(() => {
      this.#recheck = undefined;
      this.dispatch();
    }, RECHECK_MS).unref();
  }

  /** Writes that wait for a stalled disk give up their seats, or reads and renewals would wait for it too. */
  get #hasRoom(): boolean {
    return this.#taken < this.limit || (this.#taken - this.#takenByWrites < this.limit && this.#isStalled());
  }

  #seat({ seats, isWrite }: Ticket, sign: number): void {
    this.executing += sign;
    this.#taken += sign * seats;
    if (isWrite) this.#takenByWrites += sign * seats;
  }
}
