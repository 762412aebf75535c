const NEWLINE = 10;

/**
 * The bytes of each line of a stream, without the newline. What follows the last newline is no line. Throws as soon as
 * one has more than `mostBytes`.
 */
export async function* linesOf(chunks: AsyncIterable<Buffer>, mostBytes = Infinity): AsyncGenerator<Buffer> {
  let begun: Buffer[] = [];
  let length = 0;
  const add = (part: Buffer): void => {
    length += part.length;
    if (length > mostBytes) throw new Error(`a line is longer than ${mostBytes / 2 ** 20} MiB`);
    begun.push(part);
  };
  for await (const chunk of chunks) {
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
      const last = chunk.subarray(start, end);
      add(last);
      yield begun.length > 1 ? Buffer.concat(begun) : last;
      begun = [];
      length = 0;
      start = end + 1;
    }
    if (start < chunk.length) add(chunk.subarray(start));
  }
}
