import { messageOf } from '../base/log.ts';
import { writeNamedFile } from '../cluster/named-file.ts';

/** `name`, such as "a history", is what `begins` recognizes. */
export async function writePage(
  file: string,
  page: string,
  name: string,
  begins: (head: Buffer) => boolean,
): Promise<void> {
  try {
    await writeNamedFile(file, page, { name, begins, mode: 0o666 });
  } catch (error) {
    throw new Error(`cannot write ${file}: ${messageOf(error)}`);
  }
}
