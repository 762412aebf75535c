import { deepEqual } from '../../base/json.ts';
import type { StatusCause } from '../generated/meta-v1.ts';
import { goFloat, goJson, quote } from '../go-format.ts';
import type { ReleaseData } from '../release.ts';

/** Says what is wrong with a string: nothing if it is well formed. */
export type Format = (value: string) => readonly string[];

/** What one validation of an object goes by. */
export interface Rules {
  release: ReleaseData;
  /** What the release does not allow, but the old object already has. */
  excused?: ReadonlySet<string>;
  /** What the object was found to have and not to be allowed. */
  denied?: Set<string>;
}

/** Each of a list's faults may quote the whole list. Past this much text, faults go without values and details. */
const MAX_MESSAGE_CHARACTERS = 4 * 2 ** 20;

function show(value: unknown): string {
  if (typeof value === 'number' && !Number.isSafeInteger(value)) return goFloat(value);
  return typeof value === 'string' ? quote(value) : goJson(value);
}

/**
 * A position in an object, at which problems are reported. Every position reached from one root adds to the same
 * `causes`, in the order of reporting, which is the order that clients see. The path is only spelled out on failure.
 */
export class Check {
  // A write makes hundreds of these. Fields that are only declared, and are not #private, halve the cost of one.
  declare readonly causes: StatusCause[];
  declare private readonly parent: Check | undefined;
  declare private readonly step: string | number;
  declare private readonly subscript: boolean;
  /** The length of the messages so far, kept at the root. */
  declare private written?: number;
  /** Kept at the root. */
  declare private rules?: Rules;

  constructor(parent?: Check, step: string | number = '', subscript = false) {
    this.causes = parent ? parent.causes : [];
    this.parent = parent;
    this.step = step;
    this.subscript = subscript;
  }

  /** The root of an object whose validation depends on the release. */
  static under(rules: Rules): Check {
    const root = new Check();
    root.rules = rules;
    return root;
  }

  private get rulesInForce(): Rules {
    const { rules } = this.root;
    if (!rules) throw new Error(`the validation of ${this.path} needs a release`);
    return rules;
  }

  get release(): ReleaseData {
    return this.rulesInForce.release;
  }

  /** Whether the gate is on, or the old object needs it too. Ask only on finding something that needs it. */
  allows(gate: string): boolean {
    return this.release.gates[gate] || this.excuses(gate);
  }

  /** Whether the old object has the fault of this name too, which lets an update keep it. */
  excuses(fault: string): boolean {
    const rules = this.rulesInForce;
    if (rules.excused?.has(fault)) return true;
    rules.denied = (rules.denied ?? new Set<string>()).add(fault);
    return false;
  }

  /** `name` may be several steps, joined by dots. */
  field(name: string): Check {
    return new Check(this, name);
  }

  /** A list's item or a map's key. */
  item(index: number | string): Check {
    return new Check(this, index, true);
  }

  /** The same object's root, for the paths that upstream reports from there. */
  get root(): Check {
    return this.parent?.root ?? this;
  }

  get path(): string {
    const before = this.parent?.path ?? '';
    if (this.subscript) return `${before}[${this.step}]`;
    return before && this.step ? `${before}.${this.step}` : `${before}${this.step}`;
  }

  report(reason: string, summary: string, detail?: string): void {
    const message = detail && !this.isTerse ? `${summary}: ${detail}` : summary;
    this.root.written = (this.root.written ?? 0) + message.length;
    this.causes.push({ reason, message, field: this.path || '<nil>' });
  }

  private get isTerse(): boolean {
    return (this.root.written ?? 0) > MAX_MESSAGE_CHARACTERS;
  }

  private about(summary: string, value: unknown): string {
    return this.isTerse ? summary : `${summary}: ${show(value)}`;
  }

  required(detail?: string): void {
    this.report('FieldValueRequired', 'Required value', detail);
  }

  /** Absent strings and numbers must be passed as `''` and 0, because `undefined` prints as `null`. */
  invalid(value: unknown, detail: string): void {
    this.report('FieldValueInvalid', this.about('Invalid value', value), detail);
  }

  typeInvalid(value: unknown, detail: string): void {
    this.report('FieldValueTypeInvalid', this.about('Invalid value', value), detail);
  }

  forbidden(detail: string): void {
    this.report('FieldValueForbidden', 'Forbidden', detail);
  }

  notSupported(value: unknown, supported: readonly string[]): void {
    const detail =
      supported.length && !this.isTerse ? `supported values: ${supported.map(quote).join(', ')}` : undefined;
    this.report('FieldValueNotSupported', this.about('Unsupported value', value), detail);
  }

  duplicate(value: unknown, detail?: string): void {
    this.report('FieldValueDuplicate', this.about('Duplicate value', value), detail);
  }

  notFound(value: unknown, detail?: string): void {
    this.report('FieldValueNotFound', this.about('Not found', value), detail);
  }

  tooLong(maxBytes: number): void {
    this.report('FieldValueTooLong', 'Too long', `may not be more than ${maxBytes} byte${maxBytes === 1 ? '' : 's'}`);
  }

  tooMany(count: number, max: number): void {
    this.report('FieldValueTooMany', `Too many: ${count}`, `must have at most ${max} item${max === 1 ? '' : 's'}`);
  }

  // The methods below check a rule themselves.

  format(value: string | undefined, format: Format): void {
    const problems = format(value ?? '');
    if (problems.length) for (const problem of problems) this.invalid(value ?? '', problem);
  }

  /** Required if empty, and otherwise held to `format`. Returns whether there is a value. */
  present(value: string | null | undefined, format?: Format, detail?: string): value is string {
    if (!value) this.required(detail);
    else if (format) this.format(value, format);
    return Boolean(value);
  }

  /** An absent value counts as the empty string. */
  oneOf(value: string | undefined, supported: readonly string[]): void {
    if (!supported.includes(value ?? '')) this.notSupported(value ?? '', supported);
  }

  nonNegative(value: number | bigint | null | undefined): void {
    if (value != null && value < 0) this.invalid(value, 'must be greater than or equal to 0');
  }

  /** An absent value counts as 0. */
  between(value: number | bigint | undefined, min: number, max: number): void {
    const actual = value ?? 0;
    if (actual < min || actual > max) this.invalid(actual, `must be between ${min} and ${max}, inclusive`);
  }

  /** `shown` is how upstream prints the new value, where that is not its JSON. */
  immutable(value: unknown, old: unknown, shown: unknown = value): void {
    if (!deepEqual(value, old)) this.invalid(shown, 'field is immutable');
  }

  /** Duplicate if `seen` has the value, which it does afterwards. */
  unique<T>(value: T, seen: Set<T>): void {
    if (seen.has(value)) this.duplicate(value);
    seen.add(value);
  }

  each<T>(items: readonly T[] | null | undefined, check: (item: T, at: Check, index: number) => void): void {
    if (items) for (let index = 0; index < items.length; index++) check(items[index] as T, this.item(index), index);
  }
}
