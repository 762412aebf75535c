// Just enough of ASN.1's DER, and of PEM, to read certificate requests.

export interface Element {
  tag: number;
  content: Buffer;
  /** With its header. */
  whole: Buffer;
}

/** The element that `bytes` begin with. Throws with the message of Go's reader if they do not begin with one. */
export function readElement(bytes: Buffer): Element {
  const [tag, first] = bytes;
  if (tag === undefined) throw new Error('asn1: syntax error: sequence truncated');
  const start = 2 + (first !== undefined && first > 128 ? first - 128 : 0);
  if (first === undefined || start > bytes.length) throw new Error('asn1: syntax error: truncated tag or length');
  if (first === 128) throw new Error('asn1: syntax error: indefinite length found (not DER)');
  if (start > 6) throw new Error('asn1: structure error: length too large');
  const length = first < 128 ? first : bytes.readUIntBE(2, start - 2);
  if (first > 128 && (length < 128 || !bytes[2])) throw new Error('asn1: structure error: non-minimal length');
  if (start + length > bytes.length) throw new Error('asn1: syntax error: data truncated');
  return { tag, content: bytes.subarray(start, start + length), whole: bytes.subarray(0, start + length) };
}

/** Throws unless there is an element, with this tag. */
export function expectTag(element: Element | undefined, tag: number): Element {
  if (!element) throw new Error('asn1: syntax error: sequence truncated');
  if (element.tag !== tag) throw new Error("asn1: structure error: tags don't match");
  return element;
}

/** The members of a sequence, or of whatever else `tag` says it is. */
export function membersOf(element: Element | undefined, tag = 0x30): Element[] {
  const members: Element[] = [];
  for (let rest = expectTag(element, tag).content; rest.length; ) {
    const member = readElement(rest);
    members.push(member);
    rest = rest.subarray(member.whole.length);
  }
  return members;
}

export interface PemBlock {
  label: string;
  hasHeaders: boolean;
  der: Buffer;
}

/** Every well-formed block. Anything around them is skipped. */
export function readPem(text: string): PemBlock[] {
  const blocks: PemBlock[] = [];
  let open: { label: string; lines: string[] } | undefined;
  for (const line of text.split('\n').map((each) => each.trimEnd())) {
    if (line.startsWith('-----BEGIN ') && line.endsWith('-----')) open = { label: line.slice(11, -5), lines: [] };
    else if (open && line === `-----END ${open.label}-----`) {
      const encoded = open.lines.filter((each) => !each.includes(':'));
      const body = encoded.join('').replace(/[ \t]/g, '');
      if (body.length % 4 === 0 && /^[A-Za-z0-9+/]*={0,2}$/.test(body))
        blocks.push({
          label: open.label,
          hasHeaders: encoded.length < open.lines.length,
          der: Buffer.from(body, 'base64'),
        });
      open = undefined;
    } else open?.lines.push(line);
  }
  return blocks;
}
