// Words for what is wrong with a manifest. Some causes cannot be seen in an editor, or lie in the choice of folder.
import fs from 'node:fs';
import path from 'node:path';

export const KUSTOMIZATIONS = ['kustomization.yaml', 'kustomization.yml', 'Kustomization'];

/** Where manifests were read from. */
export interface Source {
  label: string;
  text: string;
  /** What else to say about any fault in it. */
  advice?(): string | undefined;
}

/** In indentation, beside a colon, or at the end of a line that is no comment. */
const MISPLACED_SPACE = /^(?!\s*#)(?:[ \t-]*\u00a0|.*(?:: *\u00a0|\u00a0[ \r]*(?::|$)))/;
const FENCE = /^\s*(?:```|~~~)/;
const NO_BREAK_SPACE = 'a no-break space (U+00A0) is no white space in YAML or JSON: replace it with an ordinary one';
/** What becomes of an object when such a space is read as part of a key or a value. */
const MISREAD = /\u00a0|\\u00a0|cannot unmarshal|is not set|must be (?:a string|an object)/;

function worded({ label, advice }: Source, line: number, problem: string, cause?: string): string {
  return [`${label}:${line}: ${cause ? `${cause} (${problem})` : problem}`, advice?.()].filter(Boolean).join('; ');
}

/** For text that cannot be parsed. A parser may stumble a line or two after the cause. */
export function syntaxFault(source: Source, line: number, problem: string): string {
  const lines = source.text.split('\n');
  if (FENCE.test(lines[line - 1] ?? ''))
    return worded(source, line, 'this line is a Markdown fence, which is no part of a manifest: remove it');
  if (source.text.includes('\0'))
    return worded(source, line, problem, 'save it as UTF-8, or as UTF-16 with a byte order mark');
  if (/^[ -]*\t/.test(lines[line - 1] ?? ''))
    return worded(source, line, problem, 'a tab may not indent YAML: use spaces');
  const nearby = (pattern: RegExp): number =>
    lines.findIndex((text, at) => at >= line - 3 && at < line && pattern.test(text));
  const comment = nearby(/^\s*\/[/*]/);
  if (comment >= 0) return worded(source, comment + 1, problem, 'neither YAML nor JSON has // or /* comments');
  const index = nearby(MISPLACED_SPACE);
  return index < 0 ? worded(source, line, problem) : worded(source, index + 1, problem, NO_BREAK_SPACE);
}

/** For the object that is written from `line` up to `end`. */
export function objectFault(source: Source, line: number, end: number, problem: string): string {
  const lines = MISREAD.test(problem) ? source.text.split('\n').slice(line - 1, end - 1) : [];
  const index = lines.findIndex((text) => MISPLACED_SPACE.test(text));
  return index < 0 ? worded(source, line, problem) : worded(source, line + index, problem, NO_BREAK_SPACE);
}

/** If the folder is meant for kustomize, how to use it. */
export function kustomizeAdvice(folder: string): string | undefined {
  if (!KUSTOMIZATIONS.some((name) => fs.existsSync(path.join(folder, name)))) return undefined;
  const bases = path.join(folder, 'bases');
  const otherwise = fs.existsSync(bases) ? `, or -f ${bases}` : '';
  return `${folder} is a kustomization: use -k ${folder} (kustomizations in the library)${otherwise}`;
}

/** For a file that was found in `folder`, or beneath it. */
export function folderAdvice(folder: string, file: string): string | undefined {
  const steps = path.relative(folder, file).split(path.sep).slice(0, -1);
  const enclosing = [folder, ...steps.map((_, index) => path.join(folder, ...steps.slice(0, index + 1)))];
  const ownFiles = `the subfolders of ${folder} are read too; for its own files only, give '${path.join(folder, '*.yaml')}'`;
  return enclosing.map(kustomizeAdvice).find(Boolean) ?? (steps.length ? ownFiles : undefined);
}
