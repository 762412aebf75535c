import type { Cluster } from '../../cluster/cluster.ts';

/** The operator of one cluster. It can be started again after it has been killed. */
export interface Operator {
  /** How it ended by itself, such as "with code 1", if it has. */
  readonly exit: string | undefined;
  /** For a debugger. */
  readonly pid?: number;
  /** Whether it is computing, or waiting for a CPU to do that on. False where that cannot be told. */
  isBusy?(): boolean;
  start(): Promise<void>;
  /** As `kill -9`. Resolves once it is gone. */
  kill(): Promise<void>;
  /** The end of its output, over all its runs. */
  log(): Promise<string[]>;
}

export type OperatorFactory = (cluster: Cluster) => Operator;

const MAX_LINES = 40;
const MAX_CHARACTERS = 64 * 1024;
const MAX_LINE = 600;

/** The end of a stream of text. */
export class LogTail {
  #text = '';

  add(chunk: string): void {
    this.#text = (this.#text + chunk).slice(-MAX_CHARACTERS);
  }

  /** A Go program that panics ends with pages of stacks, so those are cut short after the reason. */
  lines(): string[] {
    const all = this.#text.split(/\r?\n/).filter((line, index, lines) => line.trim() && line !== lines[index - 1]);
    const panic = all.findLastIndex((line) => /^(panic|fatal error): /.test(line));
    return all
      .slice(0, panic < 0 ? undefined : panic + 12)
      .slice(-MAX_LINES)
      .map((line) => line.slice(0, MAX_LINE));
  }
}
