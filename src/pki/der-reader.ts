// Reads DER with asn1js, and words what is wrong as Go does. The library's own DER mode would refuse the `*` and `&`
// that Go allows in a PrintableString, so it reads BER, and the lengths are checked here.
import { type AsnType, Constructed, fromBER, ObjectIdentifier } from 'asn1js';

const TRUNCATED = 'asn1: syntax error: data truncated';
const PROBLEMS: [RegExp, string][] = [
  [/has zero length/, 'asn1: syntax error: sequence truncated'],
  [/^Zero buffer length|fully decoded$/, 'asn1: syntax error: truncated tag or length'],
  [/^Indefinite length/, 'asn1: syntax error: indefinite length found (not DER)'],
  [/content length exceeded|^Too big/, 'asn1: structure error: length too large'],
  [/^End of input/, TRUNCATED],
];

/** The element that `bytes` begin with. */
export function readElement(bytes: Buffer): AsnType {
  const { offset, result } = fromBER(bytes, { parseEmbedded: false, maxContentLength: 2 ** 31 });
  if (offset >= 0) return result;
  throw new Error(
    PROBLEMS.find(([pattern]) => pattern.test(result.error))?.[1] ?? `asn1: syntax error: ${result.error}`,
  );
}

/** With its header. */
export const bytesOf = (element: AsnType): Buffer => Buffer.from(element.valueBeforeDecodeView);

export const contentOf = (element: AsnType): Buffer =>
  bytesOf(element).subarray(element.idBlock.blockLength + element.lenBlock.blockLength);

export const tagOf = (element: AsnType | undefined): number | undefined => element?.valueBeforeDecodeView[0];

/** Dotted, or empty if the element is no object identifier. */
export const idOf = (element: AsnType | undefined): string =>
  element instanceof ObjectIdentifier ? element.getValue() : '';

function checkLength(element: AsnType): AsnType {
  const { isIndefiniteForm, warnings, length } = element.lenBlock;
  if (isIndefiniteForm) throw new Error('asn1: syntax error: indefinite length found (not DER)');
  if (warnings.length) throw new Error('asn1: structure error: non-minimal length');
  if (contentOf(element).length !== length) throw new Error(TRUNCATED);
  return element;
}

/** Throws unless there is an element, with this tag. */
export function expectTag(element: AsnType | undefined, tag: number): AsnType {
  if (!element) throw new Error('asn1: syntax error: sequence truncated');
  if (tagOf(checkLength(element)) !== tag) throw new Error("asn1: structure error: tags don't match");
  return element;
}

/** The members of a sequence, or of whatever else `tag` says it is. */
export function membersOf(element: AsnType | undefined, tag = 0x30): AsnType[] {
  const found = expectTag(element, tag);
  return found instanceof Constructed ? found.valueBlock.value.map(checkLength) : [];
}
