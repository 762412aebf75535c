// The files of the volumes that are made from the API's objects.
import type {
  DownwardAPIVolumeFile,
  KeyToPath,
  ServiceAccountTokenProjection,
  Volume,
  VolumeProjection,
} from '../../api/generated/core-v1.ts';
import { type DownwardSource, fieldValue, resourceValue } from '../inputs/downward.ts';
import type { Lookup } from '../inputs/references.ts';

/** By path within the volume. */
export type Payload = Map<string, { bytes: Buffer; mode: number; owner?: number }>;

export interface Sources {
  where: DownwardSource;
  lookUp: Lookup;
  token(projection: ServiceAccountTokenProjection): Promise<string>;
  /** If given, tokens are kept from all but this user and the pod's `fsGroup`. */
  tokenReader?: { user?: number };
}

type File = [path: string, bytes: Buffer | string, mode?: number, owner?: number];

/** A few lines of a pod can name one large value any number of times. */
const MAX_VOLUME_BYTES = 32 * 2 ** 20;

const MISSING_KEY = {
  ConfigMap: 'configmap references non-existent config key',
  Secret: 'references non-existent secret key',
};

async function filesOfObject(
  lookUp: Lookup,
  kind: 'ConfigMap' | 'Secret',
  source: { name?: string; optional?: boolean; items?: KeyToPath[] },
): Promise<File[]> {
  const { name, optional, items } = source;
  const values = await lookUp(kind, name);
  if (!values && !optional) throw new Error(`${kind.toLowerCase()} "${name}" not found`);
  if (!items) return [...(values ?? [])];
  return items.flatMap(({ key, path, mode }): File[] => {
    const value = values?.get(key);
    if (!value && !optional) throw new Error(`${MISSING_KEY[kind]}: ${key}`);
    return value ? [[path, value, mode]] : [];
  });
}

function* downwardFiles(items: DownwardAPIVolumeFile[], where: DownwardSource): Generator<File> {
  for (const { path, mode, fieldRef, resourceFieldRef } of items) {
    const text = resourceFieldRef
      ? resourceValue(where, resourceFieldRef)
      : fieldValue(where, fieldRef?.fieldPath ?? '');
    yield [path, text, mode];
  }
}

async function filesOf(
  { configMap, secret, downwardAPI, serviceAccountToken }: VolumeProjection,
  { where, lookUp, token, tokenReader }: Sources,
): Promise<Iterable<File>> {
  if (configMap) return filesOfObject(lookUp, 'ConfigMap', configMap);
  if (secret) return filesOfObject(lookUp, 'Secret', secret);
  if (serviceAccountToken)
    return [[serviceAccountToken.path, await token(serviceAccountToken), tokenReader && 0o600, tokenReader?.user]];
  return downwardFiles(downwardAPI?.items ?? [], where);
}

/** Undefined for any other kind of volume. Throws, in the kubelet's words, for a reference that leads nowhere. */
export async function payloadOf(
  { configMap, secret, downwardAPI, projected }: Volume,
  sources: Sources,
): Promise<Payload | undefined> {
  const source = configMap ?? secret ?? downwardAPI ?? projected;
  if (!source) return undefined;
  const projections = projected
    ? (projected.sources ?? [])
    : [{ configMap, downwardAPI, secret: secret && { ...secret, name: secret.secretName } }];
  const payload: Payload = new Map();
  let size = 0;
  for (const projection of projections) {
    for (const [path, bytes, mode = source.defaultMode ?? 0o644, owner] of await filesOf(projection, sources)) {
      size += Buffer.byteLength(bytes) + path.length;
      if (size > MAX_VOLUME_BYTES) throw new Error(`its files come to more than ${MAX_VOLUME_BYTES / 2 ** 20} MiB`);
      payload.set(path, { bytes: typeof bytes === 'string' ? Buffer.from(bytes) : bytes, mode, owner });
    }
  }
  return payload;
}
