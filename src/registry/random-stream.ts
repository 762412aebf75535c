import type { Stream } from '../base/random.ts';
import type { RequestContext } from './resource.ts';

/** What a request draws for one name in its namespace. Dry runs have streams apart, so that they shift nothing. */
export const streamFor = (
  { random, dryRun, namespace }: Pick<RequestContext, 'random' | 'dryRun' | 'namespace'>,
  scope: string,
  name = '',
): Stream => random.stream(dryRun ? `${scope}, dry run` : scope, `${namespace}/${name}`);
