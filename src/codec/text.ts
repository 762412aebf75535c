const MARKS: Record<string, 'utf-16le' | 'utf-16be'> = { fffe: 'utf-16le', feff: 'utf-16be' };

/** As for kubectl: text is UTF-8 unless a byte order mark says otherwise, as PowerShell's does. */
export const encodingOf = (bytes: Buffer): 'utf-8' | 'utf-16le' | 'utf-16be' =>
  MARKS[bytes.toString('hex', 0, 2)] ?? 'utf-8';

/** Bytes that are no text become U+FFFD, or with `fatal` a TypeError. */
export const decodeText = (bytes: Buffer, options?: { fatal: boolean }): string =>
  new TextDecoder(encodingOf(bytes), options).decode(bytes);
