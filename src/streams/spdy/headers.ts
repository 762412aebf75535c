// SPDY/3 header blocks. All the blocks of one direction are a single zlib stream, flushed after each.
import { constants, deflateRawSync, inflateRawSync } from 'node:zlib';

/** The preset dictionary that the protocol fixes. */
const DICTIONARY = `
AAAAB29wdGlvbnMAAAAEaGVhZAAAAARwb3N0AAAAA3B1dAAAAAZkZWxldGUAAAAFdHJhY2UAAAAGYWNjZXB0AAAADmFjY2VwdC1jaGFyc2V0AAAAD2Fj
Y2VwdC1lbmNvZGluZwAAAA9hY2NlcHQtbGFuZ3VhZ2UAAAANYWNjZXB0LXJhbmdlcwAAAANhZ2UAAAAFYWxsb3cAAAANYXV0aG9yaXphdGlvbgAAAA1j
YWNoZS1jb250cm9sAAAACmNvbm5lY3Rpb24AAAAMY29udGVudC1iYXNlAAAAEGNvbnRlbnQtZW5jb2RpbmcAAAAQY29udGVudC1sYW5ndWFnZQAAAA5j
b250ZW50LWxlbmd0aAAAABBjb250ZW50LWxvY2F0aW9uAAAAC2NvbnRlbnQtbWQ1AAAADWNvbnRlbnQtcmFuZ2UAAAAMY29udGVudC10eXBlAAAABGRh
dGUAAAAEZXRhZwAAAAZleHBlY3QAAAAHZXhwaXJlcwAAAARmcm9tAAAABGhvc3QAAAAIaWYtbWF0Y2gAAAARaWYtbW9kaWZpZWQtc2luY2UAAAANaWYt
bm9uZS1tYXRjaAAAAAhpZi1yYW5nZQAAABNpZi11bm1vZGlmaWVkLXNpbmNlAAAADWxhc3QtbW9kaWZpZWQAAAAIbG9jYXRpb24AAAAMbWF4LWZvcndh
cmRzAAAABnByYWdtYQAAABJwcm94eS1hdXRoZW50aWNhdGUAAAATcHJveHktYXV0aG9yaXphdGlvbgAAAAVyYW5nZQAAAAdyZWZlcmVyAAAAC3JldHJ5
LWFmdGVyAAAABnNlcnZlcgAAAAJ0ZQAAAAd0cmFpbGVyAAAAEXRyYW5zZmVyLWVuY29kaW5nAAAAB3VwZ3JhZGUAAAAKdXNlci1hZ2VudAAAAAR2YXJ5
AAAAA3ZpYQAAAAd3YXJuaW5nAAAAEHd3dy1hdXRoZW50aWNhdGUAAAAGbWV0aG9kAAAAA2dldAAAAAZzdGF0dXMAAAAGMjAwIE9LAAAAB3ZlcnNpb24A
AAAISFRUUC8xLjEAAAADdXJsAAAABnB1YmxpYwAAAApzZXQtY29va2llAAAACmtlZXAtYWxpdmUAAAAGb3JpZ2luMTAwMTAxMjAxMjAyMjA1MjA2MzAw
MzAyMzAzMzA0MzA1MzA2MzA3NDAyNDA1NDA2NDA3NDA4NDA5NDEwNDExNDEyNDEzNDE0NDE1NDE2NDE3NTAyNTA0NTA1MjAzIE5vbi1BdXRob3JpdGF0
aXZlIEluZm9ybWF0aW9uMjA0IE5vIENvbnRlbnQzMDEgTW92ZWQgUGVybWFuZW50bHk0MDAgQmFkIFJlcXVlc3Q0MDEgVW5hdXRob3JpemVkNDAzIEZv
cmJpZGRlbjQwNCBOb3QgRm91bmQ1MDAgSW50ZXJuYWwgU2VydmVyIEVycm9yNTAxIE5vdCBJbXBsZW1lbnRlZDUwMyBTZXJ2aWNlIFVuYXZhaWxhYmxl
SmFuIEZlYiBNYXIgQXByIE1heSBKdW4gSnVsIEF1ZyBTZXB0IE9jdCBOb3YgRGVjIDAwOjAwOjAwIE1vbiwgVHVlLCBXZWQsIFRodSwgRnJpLCBTYXQs
IFN1biwgR01UY2h1bmtlZCx0ZXh0L2h0bWwsaW1hZ2UvcG5nLGltYWdlL2pwZyxpbWFnZS9naWYsYXBwbGljYXRpb24veG1sLGFwcGxpY2F0aW9uL3ho
dG1sK3htbCx0ZXh0L3BsYWluLHRleHQvamF2YXNjcmlwdCxwdWJsaWNwcml2YXRlbWF4LWFnZT1nemlwLGRlZmxhdGUsc2RjaGNoYXJzZXQ9dXRmLThj
aGFyc2V0PWlzby04ODU5LTEsdXRmLSwqLGVucT0wLg==`;
/** zlib's header, with the dictionary's checksum. */
const PREAMBLE = Buffer.from('78bbe3c6a7c2', 'hex');
const WINDOW_BYTES = 32_768;
const MAX_BLOCK_BYTES = 65_536;
const FLUSHED = { finishFlush: constants.Z_SYNC_FLUSH };

export type SpdyHeaders = Record<string, string>;

function uint32(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(value);
  return bytes;
}

export function headerWriter(): (headers: SpdyHeaders) => Buffer {
  const unsent = [PREAMBLE];
  return (headers) => {
    const texts = Object.entries(headers).flatMap(([name, value]) => [
      Buffer.from(name.toLowerCase()),
      Buffer.from(value),
    ]);
    const block = Buffer.concat([uint32(texts.length / 2), ...texts.flatMap((text) => [uint32(text.length), text])]);
    return Buffer.concat([...unsent.splice(0), deflateRawSync(block, FLUSHED)]);
  };
}

/** A block can refer only to the window of text before it, so that text as a dictionary is all the state there is. */
export function headerReader(): (compressed: Buffer) => SpdyHeaders {
  let dictionary = Buffer.from(DICTIONARY, 'base64');
  let skip = PREAMBLE.length;
  return (compressed) => {
    const block = inflateRawSync(compressed.subarray(skip), {
      ...FLUSHED,
      dictionary,
      maxOutputLength: MAX_BLOCK_BYTES,
    });
    dictionary = Buffer.concat([dictionary, block]).subarray(-WINDOW_BYTES);
    skip = 0;
    let at = 4;
    const text = (): string => {
      const start = at + 4;
      at = start + block.readUInt32BE(at);
      return block.toString('utf8', start, at);
    };
    const pairs: [string, string][] = [];
    for (let count = block.readUInt32BE(0); count > 0; count--) pairs.push([text(), text()]);
    return Object.fromEntries(pairs);
  };
}
