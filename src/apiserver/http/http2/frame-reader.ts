import { Code, ConnectionError, Flag, FRAME_HEADER_BYTES, Frame, MAX_FRAME_BYTES, PREFACE } from './frames.ts';

/** The sizes of the frames that have just one. */
const SIZES: Record<number, number> = {
  [Frame.PRIORITY]: 5,
  [Frame.RST_STREAM]: 4,
  [Frame.PING]: 8,
  [Frame.WINDOW_UPDATE]: 4,
};
const OF_STREAM: number[] = [Frame.DATA, Frame.HEADERS, Frame.PRIORITY, Frame.RST_STREAM];
const OF_CONNECTION: number[] = [Frame.SETTINGS, Frame.PING, Frame.GOAWAY];

export const protocolError = (problem: string): ConnectionError => new ConnectionError(Code.PROTOCOL_ERROR, problem);
export const sizeError = (): ConnectionError => new ConnectionError(Code.FRAME_SIZE_ERROR, 'a frame has a wrong size');

/** `payload` is without padding, and `size` with it. */
export type OnFrame = (type: number, flags: number, id: number, payload: Buffer, size: number) => void;

/** Cuts a client's bytes into frames, and checks their form. A HEADERS frame comes with its continuations joined to it. */
export class FrameReader {
  readonly #onFrame: OnFrame;
  readonly #maxHeaderBytes: number;
  #rest: Buffer | undefined;
  #expects: 'preface' | 'settings' | 'any' = 'preface';
  #headers: { flags: number; id: number; parts: Buffer[]; size: number } | undefined;

  constructor(onFrame: OnFrame, maxHeaderBytes: number) {
    this.#onFrame = onFrame;
    this.#maxHeaderBytes = maxHeaderBytes;
  }

  /** Throws a ConnectionError. */
  read(chunk: Buffer): void {
    const bytes = this.#rest ? Buffer.concat([this.#rest, chunk]) : chunk;
    let at = 0;
    if (this.#expects === 'preface') {
      const length = Math.min(bytes.length, PREFACE.length);
      if (PREFACE.compare(bytes, 0, length, 0, length)) throw protocolError('this is not HTTP/2');
      this.#rest = bytes;
      if (length < PREFACE.length) return;
      this.#expects = 'settings';
      at = length;
    }
    while (bytes.length - at >= FRAME_HEADER_BYTES) {
      const size = bytes.readUIntBE(at, 3);
      if (size > MAX_FRAME_BYTES) throw sizeError();
      const start = at + FRAME_HEADER_BYTES;
      if (start + size > bytes.length) break;
      const id = bytes.readInt32BE(at + 5) & 0x7fffffff;
      this.#frame(bytes[at + 3] as number, bytes[at + 4] as number, id, bytes.subarray(start, start + size));
      at = start + size;
    }
    this.#rest = at < bytes.length ? bytes.subarray(at) : undefined;
  }

  #frame(type: number, flags: number, id: number, whole: Buffer): void {
    if (this.#expects === 'settings' && type !== Frame.SETTINGS) throw protocolError('SETTINGS must come first');
    this.#expects = 'any';
    if ((id ? OF_CONNECTION : OF_STREAM).includes(type)) throw protocolError('a frame is on the wrong stream');
    if (type > Frame.HEADERS && (SIZES[type] ?? whole.length) !== whole.length) throw sizeError();
    const payload = type <= Frame.HEADERS && flags & Flag.PADDED ? unpadded(whole) : whole;
    if (this.#headers || type === Frame.CONTINUATION) this.#continue(type, flags, id, payload);
    else if (type === Frame.HEADERS && !(flags & Flag.END_HEADERS))
      this.#headers = { flags, id, parts: [payload], size: whole.length };
    else this.#onFrame(type, flags, id, payload, whole.length);
  }

  #continue(type: number, flags: number, id: number, payload: Buffer): void {
    const headers = this.#headers;
    if (type !== Frame.CONTINUATION || headers?.id !== id) throw protocolError('a header block is interrupted');
    headers.parts.push(payload);
    // Empty frames count too.
    headers.size += FRAME_HEADER_BYTES + payload.length;
    if (headers.size > this.#maxHeaderBytes)
      throw new ConnectionError(Code.ENHANCE_YOUR_CALM, 'the headers are too large');
    if (!(flags & Flag.END_HEADERS)) return;
    this.#headers = undefined;
    this.#onFrame(Frame.HEADERS, headers.flags, id, Buffer.concat(headers.parts), headers.size);
  }
}

function unpadded(payload: Buffer): Buffer {
  const padding = payload[0] ?? 0;
  if (padding >= payload.length) throw protocolError('a frame is shorter than its padding');
  return payload.subarray(1, payload.length - padding);
}
