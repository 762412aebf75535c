import type { Check } from '../../api/validation/check.ts';

export function validateNoBacksteps(path: string, at: Check): void {
  if (path.includes('..') && path.split('/').includes('..')) at.invalid(path, "must not contain '..'");
}

/** A path that stays inside the directory that it is joined to. */
export function validateDescendingPath(path: string, at: Check): void {
  if (path.startsWith('/')) at.invalid(path, 'must be a relative path');
  validateNoBacksteps(path, at);
}

/** The name of a file that a volume projects. Names that begin with `..` belong to the node agent. */
export function validateProjectedPath(path: string, at: Check): void {
  validateDescendingPath(path, at);
  if (path.startsWith('..') && !path.startsWith('../')) at.invalid(path, "must not start with '..'");
}
