import { perText } from '../base/lazy.ts';

export type QuantityFormat = 'DecimalSI' | 'BinarySI' | 'DecimalExponent';

/** An exact amount, in billionths, with the notation that it prints in. */
export interface Quantity {
  nanos: bigint;
  format: QuantityFormat;
}

const NANO = 1_000_000_000n;
const MAX_INT64 = 2n ** 63n - 1n;
const MAX_DIGITS = 1000;
const DECIMAL = ['n', 'u', 'm', '', 'k', 'M', 'G', 'T', 'P', 'E'];
const BINARY = ['', 'Ki', 'Mi', 'Gi', 'Ti', 'Pi', 'Ei'];
const SYNTAX = /^([-+]?)0*(?!0)(\d*)(?:\.(\d*))?([eEinumkKMGTP]*[-+]?\d*)$/;
const WRONG_FORMAT = "quantities must match the regular expression '^([+-]?[0-9.]+)([eEinumkKMGTP]*[-+]?[0-9]*)$'";

const divideUp = (value: bigint, by: bigint): bigint => (value < 0n ? -divideUp(-value, by) : (value + by - 1n) / by);

function readSuffix(suffix: string): { format: QuantityFormat; exponent: number } {
  if (DECIMAL.includes(suffix)) return { format: 'DecimalSI', exponent: DECIMAL.indexOf(suffix) * 3 - 9 };
  if (BINARY.includes(suffix)) return { format: 'BinarySI', exponent: BINARY.indexOf(suffix) * 10 };
  if (!/^[eE][-+]?\d+$/.test(suffix)) throw new RangeError("unable to parse quantity's suffix");
  return { format: 'DecimalExponent', exponent: Number(suffix.slice(1)) };
}

/** `verbatim` is set for the spellings that upstream takes to be canonical already, such as `+1` and `1.500`. */
function read(text: string): Quantity & { verbatim: boolean } {
  if (text.length > MAX_DIGITS) throw new RangeError(`quantities may have at most ${MAX_DIGITS} digits`);
  const match = text ? SYNTAX.exec(text) : null;
  if (!match) throw new RangeError(WRONG_FORMAT);
  const [, sign, whole, fraction = '', suffix = ''] = match;
  const { format, exponent } = readSuffix(suffix);
  if (Math.abs(exponent) > MAX_DIGITS) throw new RangeError(`quantities may have at most ${MAX_DIGITS} digits`);

  const binary = format === 'BinarySI';
  const digits = `${whole || '0'}${fraction}`;
  const scale = (binary ? 0 : exponent) - fraction.length;
  const mantissa = BigInt(digits) << BigInt(binary ? exponent : 0);
  let nanos = scale >= -9 ? mantissa * 10n ** BigInt(scale + 9) : divideUp(mantissa, 10n ** BigInt(-9 - scale));
  if (binary && nanos > MAX_INT64 * NANO) nanos = MAX_INT64 * NANO;
  const verbatim = binary
    ? !fraction && digits.length <= 14 - exponent * 0.3 && BigInt(digits) % 8n !== 0n
    : digits.length <= 18 && scale >= -9 && scale % 3 === 0 && !/^0|000$/.test(digits);
  return { nanos: sign === '-' ? -nanos : nanos, format, verbatim };
}

/** Throws a RangeError with upstream's message if the text is not a quantity. */
export function parseQuantity(text: string): Quantity {
  const { nanos, format } = read(text);
  return { nanos, format };
}

export function formatQuantity({ nanos, format }: Quantity): string {
  if (nanos === 0n) return '0';
  if (format === 'BinarySI' && nanos % NANO === 0n && (nanos >= 1024n * NANO || nanos <= -1024n * NANO)) {
    let value = nanos / NANO;
    let step = 0;
    for (; value % 1024n === 0n && step < BINARY.length - 1; step++) value /= 1024n;
    return `${value}${BINARY[step]}`;
  }
  let value = nanos;
  let step = 0;
  for (; value % 1000n === 0n; step++) value /= 1000n;
  if (format !== 'DecimalExponent') return `${value}${DECIMAL[step] ?? ''}`;
  return step === 3 ? `${value}` : `${value}e${step * 3 - 9}`;
}

const ALREADY_CANONICAL = /^(?:[1-9]\d{0,2}(?:[mkMG]|[KMG]i)?|0)$/;

const COMMON_UNITS: Record<string, bigint> = {
  '': NANO,
  m: NANO / 1000n,
  Ki: NANO << 10n,
  Mi: NANO << 20n,
  Gi: NANO << 30n,
};

/** The spelling that upstream stores for `text`. */
export function canonicalQuantity(text: string): string {
  if (ALREADY_CANONICAL.test(text)) return text;
  const quantity = read(text);
  return quantity.verbatim ? text : formatQuantity(quantity);
}

/** In billionths; an absent quantity is zero. */
export const nanosOf = (text: string | undefined): bigint => (text === undefined ? 0n : nanosOfText(text));

const nanosOfText = perText((text): bigint => {
  const unit = ALREADY_CANONICAL.test(text) && COMMON_UNITS[text.replace(/^\d+/, '')];
  return unit ? BigInt(Number.parseInt(text, 10)) * unit : read(text).nanos;
});

/** In thousandths, rounded away from zero. */
export const milliValue = (text: string | undefined): number => Number(divideUp(nanosOf(text), 1_000_000n));

/** In whole units, rounded away from zero. */
export const wholeValue = (text: string | undefined): number => Number(divideUp(nanosOf(text), NANO));

export function compareQuantities(a: string | undefined, b: string | undefined): number {
  return a === b ? 0 : Math.sign(Number(nanosOf(a) - nanosOf(b)));
}

/** The sum, in the notation of the first term that is not zero. */
export function addQuantities(a: string | undefined, b: string | undefined): string {
  const left = read(a ?? '0');
  const right = read(b ?? '0');
  return formatQuantity({ nanos: left.nanos + right.nanos, format: left.nanos ? left.format : right.format });
}

/** Rounds away from zero to whole thousandths, as resource lists are when they are defaulted. */
export function roundUpToMilli(text: string): string {
  if (ALREADY_CANONICAL.test(text)) return text;
  const { nanos, format } = read(text);
  return nanos % 1_000_000n ? formatQuantity({ nanos: divideUp(nanos, 1_000_000n) * 1_000_000n, format }) : text;
}
