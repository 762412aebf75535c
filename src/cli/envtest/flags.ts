import { complain } from '../output.ts';

/** Go-style flags: `--name=value`, `--name value` or a bare `--name`. Whatever is never asked for is warned about. */
export class Flags {
  readonly #values = new Map<string, string[]>();

  constructor(args: readonly string[]) {
    for (let index = 0; index < args.length; index++) {
      const [, name, attached] = /^--?([^=]+)(?:=(.*))?$/s.exec(args[index] ?? '') ?? [];
      if (!name) throw new Error(`unexpected argument ${JSON.stringify(args[index])}`);
      const takesNext = attached === undefined && !/^-./.test(args[index + 1] ?? '--');
      this.#values.set(name, [
        ...(this.#values.get(name) ?? []),
        attached ?? (takesNext ? (args[++index] ?? '') : 'true'),
      ]);
    }
  }

  /** Each value of a flag that may be repeated. */
  all(name: string): string[] | undefined {
    const values = this.#values.get(name);
    this.#values.delete(name);
    return values;
  }

  text(name: string): string | undefined {
    return this.all(name)?.at(-1) || undefined;
  }

  /** For a flag that takes values with commas between them. */
  list(name: string): string[] | undefined {
    return this.all(name)
      ?.flatMap((value) => value.split(',').map((item) => item.trim()))
      .filter(Boolean);
  }

  boolean(name: string): boolean | undefined {
    const value = this.text(name);
    if (value !== undefined && !/^(1|t|true|0|f|false)$/i.test(value))
      throw new Error(`--${name} must be true or false`);
    return value === undefined ? undefined : /^(1|t)/i.test(value);
  }

  /** Accepts a flag if it only asks for what we do anyway. */
  allow(name: string, value: string): void {
    if (this.#values.get(name)?.every((each) => each === value)) this.#values.delete(name);
  }

  warnOfTheRest(): void {
    for (const name of this.#values.keys()) complain(`warning: --${name} is not supported, and has no effect`);
  }
}
