import { brotliDecompressSync } from 'node:zlib';
import { own } from '../../base/json.ts';
import { lazy } from '../../base/lazy.ts';

/**
 * Compressed JSON that the build supplies. Descriptions are the Kubernetes authors' prose, so they are not in this
 * repository, and there are none when running from source.
 */
declare const CORACLE_DESCRIPTIONS: string | undefined;

const descriptions = lazy(
  (): Record<string, string> =>
    typeof CORACLE_DESCRIPTIONS === 'string'
      ? JSON.parse(brotliDecompressSync(Buffer.from(CORACLE_DESCRIPTIONS, 'base64')).toString())
      : {},
);

/** Of a message such as `core.v1.Pod`, or of one of its fields. */
export const describe = (id: string, field?: string): string | undefined =>
  own(descriptions(), field ? `${id} ${field}` : id);
