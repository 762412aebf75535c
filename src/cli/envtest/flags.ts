/** Flags that change no answer: at any value, or at one of those given. */
export type InertFlags = Readonly<Record<string, 'any' | readonly string[]>>;

/** Go-style flags: `--name=value`, `--name value` or a bare `--name`. Whatever is never asked for is refused. */
export class Flags {
  readonly #values = new Map<string, string[]>();

  constructor(args: readonly string[]) {
    for (let index = 0; index < args.length; index++) {
      const [, spelled, attached] = /^--?([^=]+)(?:=(.*))?$/s.exec(args[index] ?? '') ?? [];
      if (!spelled) throw new Error(`unexpected argument ${JSON.stringify(args[index])}`);
      const name = spelled.replaceAll('_', '-');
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
    return value === undefined ? undefined : parseBoolean(value, `--${name}`);
  }

  count(name: string): number | undefined {
    const value = this.text(name);
    if (value !== undefined && !/^\d{1,9}$/.test(value)) throw new Error(`--${name} must be a whole number`);
    return value === undefined ? undefined : Number(value);
  }

  /** Throws unless every flag that is left makes no difference. An empty value is as good as none. */
  refuseTheRest(inert: InertFlags): void {
    const refused = [...this.#values].flatMap(([name, values]) => {
      const value = values.at(-1) ?? '';
      const accepted = Object.hasOwn(inert, name) ? inert[name] : undefined;
      if (!value || accepted === 'any' || accepted?.includes(value)) return [];
      return accepted ? `--${name}=${value} (only ${accepted[0]})` : `--${name}`;
    });
    if (refused.length) throw unsupported(refused.join(', '));
  }
}

export function parseBoolean(value: string, what: string): boolean {
  if (!/^(1|t|true|0|f|false)$/i.test(value)) throw new Error(`${what} must be true or false`);
  return /^(1|t)/i.test(value);
}

export const unsupported = (what: string): Error =>
  new Error(`not supported: ${what}. Remove that, or run this suite on upstream's executables`);
