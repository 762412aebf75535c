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
