import { DecodeError } from './decode-error.ts';

const ENCODINGS: Record<string, string> = { fffe: 'utf-16le', feff: 'utf-16be' };

/** Editors and PowerShell save text with a byte order mark, and sometimes as UTF-16, with or without one. */
export function encodingOf([first, second]: Buffer): 'utf-8' | 'utf-16le' | 'utf-16be' {
  if ((first === 0xfe && second === 0xff) || (first === 0 && second !== 0)) return 'utf-16be';
  return (first === 0xff && second === 0xfe) || (first !== 0 && second === 0) ? 'utf-16le' : 'utf-8';
}

/** UTF-8, or with a byte order mark UTF-16, as upstream reads YAML. */
export function decodeText(bytes: Buffer): string {
  const encoding = ENCODINGS[bytes.toString('hex', 0, 2)] ?? 'utf-8';
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    throw new DecodeError('yaml: invalid leading UTF-8 octet');
  }
}
