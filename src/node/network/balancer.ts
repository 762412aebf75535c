import type { Address } from '../../api/service-map.ts';

/** Chooses the backend of each connection that a relay carries. */
export class Balancer {
  backends: Address[] = [];
  affinitySeconds: number | undefined;
  /** By the client's address. */
  readonly #sessions = new Map<string, { backend: Address; lastUsed: number }>();

  pick(client: string, now: number): Address | undefined {
    for (const [each, { lastUsed }] of this.#sessions)
      if (now - lastUsed >= (this.affinitySeconds ?? 0) * 1000) this.#sessions.delete(each);
    const last = this.#sessions.get(client)?.backend;
    const backend =
      this.backends.find(({ host, port }) => host === last?.host && port === last.port) ??
      this.backends[Math.floor(Math.random() * this.backends.length)];
    if (backend) this.#sessions.set(client, { backend, lastUsed: now });
    return backend;
  }
}
