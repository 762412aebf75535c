export interface Problem {
  /** An offset in the source, or -1 for the whole of it. */
  at: number;
  message: string;
}

const MAX_SHOWN = 100;
const MAX_SNIPPET = 16_384;

function describe(source: string, { at, message }: Problem): string {
  if (at < 0) return `ERROR: <input>:-1:0: ${message}`;
  const lines = source.slice(0, at).split('\n');
  const lead = lines.at(-1) ?? '';
  const before = [...lead];
  const heading = `ERROR: <input>:${lines.length}:${source ? before.length + 1 : 0}: ${message}`;
  const [snippet = ''] = source.slice(at - lead.length).split('\n', 1);
  if (!source || snippet.length > MAX_SNIPPET) return heading;
  const dots = before.map((character) => (character > '\x7f' ? '．' : '.')).join('');
  return `${heading}\n | ${snippet.replaceAll('\t', ' ')}\n | ${dots}${source.charCodeAt(at) > 127 ? '＾' : '^'}`;
}

/** Each problem with its line of source and a caret, in order of position. */
export function describeProblems(source: string, problems: readonly Problem[]): string {
  const shown = problems.slice(0, MAX_SHOWN).sort((a, b) => a.at - b.at);
  const lines = shown.map((problem) => describe(source, problem));
  if (problems.length > MAX_SHOWN) lines.push(`${problems.length - MAX_SHOWN} more errors were truncated`);
  return lines.join('\n');
}
