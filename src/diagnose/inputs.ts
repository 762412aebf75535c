// Everything that has been read, and what could not be.
import { type Evidence, plural } from './finding.ts';
import { withoutColour } from './input/decoration.ts';
import { containerAt } from './input/log-paths.ts';
import { type Dump, holdsObjects, readDump } from './input/objects.ts';
import { PrintedBlocks } from './input/printed/blocks.ts';
import { readPrinted } from './input/printed/index.ts';
import { signsInTables } from './input/printed/statuses.ts';
import { type Piece, piecesOf } from './input/sections.ts';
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
  readonly assumptions: string[] = [];
  /** What tables list as not ready, at an age at which that is normal. */
  readonly tooYoung: string[] = [];
  /** How many files gave something. */
  files = 0;
  readonly redactor = new Redactor();
  readonly logs = new LogCollector((values) => this.redactor.learn(values));

  skip(name: string, why: string): void {
    this.unreadable.push({ name, why });
  }

  async read(
    file: string,
    head: Buffer,
    chunks: Chunks,
    origin: Origin = { file, ...containerAt(file) },
  ): Promise<void> {
    const containers = new Map<Piece['log'], Scanner>();
    const scanContainer = ({ text, line, log }: Piece): void => {
      const scanner = containers.get(log) ?? this.#scanner({ file, ...log });
      containers.set(log, scanner);
      scanner.scan(text, line);
    };
    if (holdsObjects(head)) {
      const dump = await readDump(chunks, scanContainer);
      this.#scanner(origin).scan(Buffer.from(withoutColour(dump.log ?? '')).toString('latin1'));
      return this.add(file, dump, coverageOfDump(head, dump.objects.length));
    }
    const scanner = this.#scanner(origin);
    const blocks = new PrintedBlocks();
    const before = this.files;
    try {
      for await (const piece of piecesOf(chunks)) {
        if (piece.log) scanContainer(piece);
        else scanner.scan(blocks.take(piece.text, piece.line), piece.line);
      }
    } finally {
      this.#addPrinted(file, blocks);
      if (scanner.isLog || containers.size > 0) this.files = before + 1;
    }
    if (this.files === before)
      this.skip(file, head.length > 0 ? 'it is neither a log nor Kubernetes objects' : 'it is empty');
    return undefined;
  }

  /** A container may log anything, so it is no news if none of it is understood. */
  async readPodLog(text: string, origin: Origin): Promise<void> {
    this.#scanner(origin).scan(Buffer.from(withoutColour(text)).toString('latin1'));
  }

  #scanner(origin: Origin): Scanner {
    return new Scanner(origin, this.logs.sink(origin.file, 'add'));
  }

  #addPrinted(file: string, { blocks, isFull }: PrintedBlocks): void {
    const { dump, assumption } = readPrinted(blocks, Date.now()) ?? {};
    if (dump) this.add(file, dump);
    const { sight } = this.logs.sink(file, 'add');
    for (const { sign, text, line, isYoung } of signsInTables(blocks)) {
      if (isYoung) this.tooYoung.push(sign.subject ?? '');
      else sight({ sign, isStarting: false, cite: () => ({ file, line, text }) });
    }
    if (assumption) this.assumptions.push(`The ages of the Events in ${file} ${assumption}.`);
    if (isFull) this.skip(file, 'what kubectl printed in it is over 64 MiB, and the rest was read as a log');
  }

  add(file: string, { objects, losses, lineOf, secrets, isPrinted }: Dump, coverage?: Coverage): void {
    this.redactor.learn(secrets());
    if (losses > 0) this.skip(file, `${plural(losses, 'part')} of it could not be read`);
    if (objects.length > 0 || losses === 0) this.files++;
    for (const object of objects) {
      const cite = (text: string, near = ''): Evidence => ({ file, line: lineOf(near, object.metadata.name), text });
      if (object.kind !== 'Secret') this.objects.push({ object, cite, coverage, isPrinted });
      else if (object.apiVersion === 'v1') this.secrets.push({ object: outlineOf(object), cite, coverage });
      scanQuotedLogs(this.logs, file, { object, cite, isPrinted });
    }
  }

  /** What the logs say. Where none has a year, the objects' is taken. */
  dated(now: number): Collected {
    const created = this.objects.map(({ object }) => Date.parse(object.metadata.creationTimestamp ?? ''));
    return this.logs.dated(now, created.find(hasYear));
  }
}
