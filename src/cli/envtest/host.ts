import { once } from 'node:events';
import path from 'node:path';
import { createInterface } from 'node:readline';
import type { Duplex } from 'node:stream';
import { systemClock } from '../../base/clock.ts';
import { lazy } from '../../base/lazy.ts';
import { messageOf, textLog } from '../../base/log.ts';
import { assembleCluster } from '../../cluster/assemble.ts';
import { chooseRelease } from '../../cluster/choose-release.ts';
import type { Cluster } from '../../cluster/cluster.ts';
import type { Settings, Storage } from '../../cluster/settings.ts';
import { openStorage } from '../../cluster/storage.ts';
import { sharedView } from '../../storage/shared-view.ts';
import { tuneRuntime } from '../tuning.ts';
import type { Report } from './link.ts';

const tune = lazy(tuneRuntime);

/** Runs an API server for each connection from the other stand-in, all on one store. */
export class Host {
  readonly #dataDir: string;
  readonly #cleanUps: (() => unknown)[] = [];
  readonly #open: (settings: Settings) => Promise<Storage>;
  #storage?: Promise<Storage>;
  readonly #serving = new Map<Duplex, Promise<void>>();
  /** One starts at a time, so that the second finds the identity that the first has made. */
  #starting: Promise<unknown> = Promise.resolve();

  constructor(dataDir: string, noFsync: boolean) {
    this.#dataDir = dataDir;
    const log = textLog((line) => process.stderr.write(line));
    const defer = (cleanUp: () => unknown): unknown => this.#cleanUps.push(cleanUp);
    this.#open = async ({ kubernetesVersion }) => {
      const release = await chooseRelease({ kubernetesVersion, dataDir });
      return openStorage({ noFsync, release }, dataDir, systemClock, log, defer);
    };
  }

  accept(socket: Duplex): void {
    this.#serving.set(
      socket,
      this.#serve(socket).finally(() => this.#serving.delete(socket)),
    );
  }

  async close(): Promise<void> {
    for (const socket of this.#serving.keys()) socket.push(null);
    await Promise.all(this.#serving.values());
    for (const cleanUp of this.#cleanUps.reverse()) await cleanUp();
  }

  async #serve(socket: Duplex): Promise<void> {
    const report = (what: Report): unknown => socket.write(`${JSON.stringify(what)}\n`);
    const lines = createInterface({ input: socket }).on('error', () => lines.close());
    const hungUp = new Promise<[]>((resolve) => lines.on('close', () => resolve([])));
    try {
      const [line] = await Promise.race([once(lines, 'line'), hungUp]);
      if (!line) return;
      const starting = this.#starting.then(() => this.#start(JSON.parse(line), report));
      this.#starting = starting.catch(() => {});
      const cluster = await starting;
      report({ isReady: true });
      tune();
      await hungUp;
      await cluster.stop();
    } catch (error) {
      report({ failure: messageOf(error) });
    } finally {
      socket.end();
    }
  }

  async #start(settings: Settings, report: (what: Report) => unknown): Promise<Cluster> {
    this.#storage ??= this.#open(settings);
    const shared = await this.#storage;
    const storage: Storage = {
      store: sharedView(shared.store),
      identity: shared.identity,
      async saveIdentity(identity) {
        await shared.saveIdentity?.(identity);
        shared.identity = identity;
      },
    };
    return assembleCluster({
      ...settings,
      storage,
      kubeconfig: path.join(this.#dataDir, 'kubeconfig'),
      log: textLog((stderr) => report({ stderr })),
      stdout: (stdout) => report({ stdout }),
    });
  }
}
