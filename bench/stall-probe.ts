// A client in a process of its own, so that a cluster that holds its thread cannot hide that from the one who measures.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Connection, connect } from '../tools/upstream/connection.ts';

const LEASES = '/apis/coordination.k8s.io/v1/namespaces/default/leases';
const PAUSE_MS = 20;

export interface Request {
  path: string;
  method?: string;
  body?: unknown;
  headers?: Record<string, string>;
}

/** In milliseconds. */
export interface Waits {
  livez: number;
  lease: number;
}

type Order = { kubeconfig: string } | Request | 'probe' | 'report';

export interface Remote {
  connect(kubeconfig: string): Promise<void>;
  /** Reads the answer and drops it. Rejects unless it is a success. */
  send(request: Request): Promise<void>;
  /** Asks for `/livez` and renews a Lease all through `work`, and resolves to the longest waits. */
  probe(work: () => Promise<unknown>): Promise<Waits>;
  close(): void;
}

export function startRemote(): Remote {
  const child = fork(import.meta.filename, ['remote']);
  const ask = async (order: Order): Promise<Waits> => {
    child.send(order);
    const [{ error, waits }] = await once(child, 'message');
    if (error) throw new Error(error);
    return waits;
  };
  return {
    connect: async (kubeconfig) => void (await ask({ kubeconfig })),
    send: async (request) => void (await ask(request)),
    async probe(work) {
      await ask('probe');
      await work();
      return ask('report');
    },
    close: () => void child.kill(),
  };
}

async function send(api: Connection, { method = 'GET', path, body, headers }: Request): Promise<void> {
  const stream = api.open(method, path, headers);
  if (method !== 'GET') stream.end(JSON.stringify(body));
  const ended = once(stream.resume(), 'end');
  const [[{ ':status': status }]] = await Promise.all([once(stream, 'response'), ended]);
  if (status >= 300) throw new Error(`${method} ${path}: ${status}`);
}

function renewal(): Request {
  const spec = { holderIdentity: 'a', renewTime: new Date().toISOString().replace('Z', '000Z') };
  return {
    method: 'PATCH',
    path: `${LEASES}/probe?fieldManager=probe`,
    body: { apiVersion: 'coordination.k8s.io/v1', kind: 'Lease', metadata: { name: 'probe' }, spec },
    headers: { 'content-type': 'application/apply-patch+yaml' },
  };
}

function serve(): void {
  let api: Connection;
  let probing = false;
  let longest: Promise<number>[] = [];
  const repeat = async (request: () => Request): Promise<number> => {
    let most = 0;
    for (; probing; await sleep(PAUSE_MS)) {
      const began = performance.now();
      await send(api, request());
      most = Math.max(most, performance.now() - began);
    }
    return most;
  };
  const obey = async (order: Order): Promise<Waits | undefined> => {
    if (order === 'probe') {
      probing = true;
      longest = [repeat(() => ({ path: '/livez' })), repeat(renewal)];
      // A failure is reported with the waits.
      void Promise.allSettled(longest);
    } else if (order === 'report') {
      probing = false;
      const [livez = 0, lease = 0] = await Promise.all(longest);
      return { livez, lease };
    } else if ('kubeconfig' in order) {
      api?.close();
      api = connect(order.kubeconfig);
      await send(api, renewal());
    } else await send(api, order);
    return undefined;
  };
  process.on('disconnect', () => process.exit());
  process.on('message', async (order: Order) =>
    process.send?.(
      await obey(order).then(
        (waits) => ({ waits }),
        (error) => ({ error: String(error) }),
      ),
    ),
  );
}

if (process.argv[1] === import.meta.filename) serve();
