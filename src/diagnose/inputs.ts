// Everything that has been read, and what could not be.
import { Readable } from 'node:stream';
import { type Evidence, plural } from './finding.ts';
import { type Dump, holdsObjects, readDump } from './input/objects.ts';
import type { Chunks, Reader } from './input/sources.ts';
import { type Collected, LogCollector } from './logs/collector.ts';
import { type Origin, Scanner } from './logs/scanner.ts';
import { hasYear } from './logs/time.ts';
import { type Coverage, coverageOfDump } from './objects/coverage.ts';
import { outlineOf } from './objects/item.ts';
import { scanQuotedLogs } from './quoted-logs.ts';
import { Redactor } from './secrets/redactor.ts';
import type { SourcedObject } from './sourced-object.ts';

export class Inputs implements Reader {
  readonly objects: SourcedObject[] = [];
  /** Their names and keys only. */
  readonly secrets: SourcedObject[] = [];
  /** The metadata of what a watch saw being written. */
  readonly versions: SourcedObject[] = [];
  readonly unreadable: { name: string; why: string }[] = [];
  /** How many files gave something. */
  files = 0;
  readonly redactor = new Redactor();
  readonly logs = new LogCollector((values) => this.redactor.learn(values));

  skip(name: string, why: string): void {
    this.unreadable.push({ name, why });
  }

  async read(file: string, head: Buffer, chunks: Chunks, origin: Origin = { file }): Promise<void> {
    if (holdsObjects(head)) {
      const dump = await readDump(chunks);
      return this.add(file, dump, coverageOfDump(head, dump.objects.length));
    }
    const scanner = new Scanner(origin, this.logs.sink('add'));
    await scanner.read(chunks).finally(() => {
      this.files += Number(scanner.isLog);
    });
    if (!scanner.isLog) this.skip(file, head.length > 0 ? 'it is neither a log nor Kubernetes objects' : 'it is empty');
    return undefined;
  }

  /** A container may log anything, so it is no news if none of it is understood. */
  async readPodLog(text: string, origin: Origin): Promise<void> {
    await new Scanner(origin, this.logs.sink('add')).read(Readable.from([Buffer.from(text)]));
  }

  add(file: string, { objects, losses, lineOf, secrets }: Dump, coverage?: Coverage): void {
    this.redactor.learn(secrets());
    if (losses > 0) this.skip(file, `${plural(losses, 'part')} of it could not be read`);
    if (objects.length > 0 || losses === 0) this.files++;
    for (const object of objects) {
      const cite = (text: string, near = ''): Evidence => ({ file, line: lineOf(near, object.metadata.name), text });
      if (object.kind !== 'Secret') this.objects.push({ object, cite, coverage });
      else if (object.apiVersion === 'v1') this.secrets.push({ object: outlineOf(object), cite, coverage });
      scanQuotedLogs(this.logs, file, { object, cite });
    }
  }

  /** What the logs say. Where none has a year, the objects' is taken. */
  dated(now: number): Collected {
    const created = this.objects.map(({ object }) => Date.parse(object.metadata.creationTimestamp ?? ''));
    return this.logs.dated(now, created.find(hasYear));
  }
}
