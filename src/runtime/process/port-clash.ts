import { readLogFile } from '../log-file.ts';

/** Room for a stack trace after the error. */
const TAIL_LINES = 40;

export const PORT_CLASH =
  "Host processes share this machine's ports, and one that this container wants is taken. If it listens on all addresses, run one replica, with the strategy Recreate, in one cluster at a time";

/** Whether the log of a run that failed ends as Go, Node, Python and Java end on a port that is taken. */
export async function endsInPortClash(log: string): Promise<boolean> {
  for await (const { bytes } of readLogFile(log, { tailLines: TAIL_LINES }, () => false))
    if (/address already in use/i.test(bytes.toString())) return true;
  return false;
}
