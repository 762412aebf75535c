import type { CustomResourceSubresourceScale } from '../../api/generated/apiextensions-v1.ts';
import type { Scale } from '../../api/generated/autoscaling-v1.ts';
import { quote } from '../../api/go-format.ts';
import type { KubeObject } from '../../api/object.ts';
import { badRequest, internalError } from '../../api/status.ts';
import type { Check } from '../../api/validation/check.ts';
import { isObject, type JsonObject, own, setOwn } from '../../base/json.ts';
import { goType, goValue } from '../../merge/go-value.ts';
import type { Column, ViewSubresource } from '../../registry/resource.ts';
import { scaleSubresource } from '../scale.ts';
import { valueAt } from './value-at.ts';

const COLUMN_TYPES: Record<string, Partial<Column<Scale>>> = {
  Name: { format: 'name' },
  Desired: { cell: ({ spec }) => spec.replicas || null },
  Age: { type: 'date' },
};
const MAX_INT32 = 2 ** 31 - 1;
/** What a patch or a webhook finds in the scale of an object that has no such field. */
const NO_REPLICAS = -(2 ** 31);

function wrongType(path: string, value: unknown, expected: string): string {
  return `${path} accessor error: ${goValue(value)} is of the type ${goType(value)}, expected ${expected}`;
}

/** The complaint about something on the way to a field that is neither an object nor null. */
function obstacleTo(object: unknown, path: string): string | undefined {
  const steps = path.split('.');
  for (let depth = 2; depth < steps.length; depth++) {
    const holder = valueAt(object, steps.slice(0, depth).join('.'));
    if (holder != null && !isObject(holder))
      return wrongType(steps.slice(0, depth + 1).join('.'), holder, 'map[string]interface{}');
  }
  return undefined;
}

/** Checks the fields that the scale is read from, in the spec or in the status. */
export function validateScaleFields(
  paths: CustomResourceSubresourceScale,
  object: unknown,
  part: 'spec' | 'status',
  root: Check,
): void {
  const path = part === 'spec' ? paths.specReplicasPath : paths.statusReplicasPath;
  const given = valueAt(object, path);
  const replicas = given === undefined ? 0 : given;
  const at = root.field(path);
  const blocked = obstacleTo(object, path);
  if (blocked) at.invalid(0, blocked);
  else if (typeof replicas !== 'bigint' && !Number.isInteger(replicas))
    at.invalid(0, wrongType(path, replicas, 'int64'));
  else if ((replicas as number) < 0) at.invalid(replicas, 'should be a non-negative integer');
  else if ((replicas as number) > MAX_INT32) at.invalid(replicas, `should be less than or equal to ${MAX_INT32}`);

  const { labelSelectorPath } = paths;
  const selector = part === 'status' && labelSelectorPath ? (valueAt(object, labelSelectorPath) ?? '') : '';
  if (labelSelectorPath && typeof selector !== 'string')
    root.field(labelSelectorPath).invalid('', wrongType(labelSelectorPath, selector, 'string'));
}

export function customScale({
  specReplicasPath,
  statusReplicasPath,
  labelSelectorPath,
}: CustomResourceSubresourceScale): ViewSubresource<KubeObject, Scale> {
  const replicasPath = specReplicasPath.split('.').slice(1);
  const builtIn = scaleSubresource<Scale>(({ status }) => status.selector ?? '');
  return {
    ...builtIn,
    missesAsItself: undefined,
    decodeFailure:
      'no kind is registered for the type v1.Scale in scheme "pkg/apiserver/customresource_handler.go:730"',
    replicasPath,
    columns: builtIn.columns.map((column) => ({ ...column, ...COLUMN_TYPES[column.name] })),
    read(parent) {
      const count = (path: string): number => Number(valueAt(parent, path) ?? 0);
      const selector = labelSelectorPath && (valueAt(parent, labelSelectorPath) as string | undefined);
      return builtIn.read({
        metadata: parent.metadata,
        spec: { replicas: count(specReplicasPath) },
        status: { replicas: count(statusReplicasPath), selector },
      });
    },
    readForUpdate(parent) {
      const scale = this.read(parent);
      return valueAt(parent, specReplicasPath) === undefined ? { ...scale, spec: { replicas: NO_REPLICAS } } : scale;
    },
    checkReadable(parent) {
      if (valueAt(parent, specReplicasPath) === undefined)
        throw internalError(`the spec replicas field ${quote(specReplicasPath)} does not exist`);
    },
    // The parent's own validation covers it.
    validate() {},
    write({ spec }, parent) {
      if (spec.replicas === NO_REPLICAS)
        throw badRequest(`the spec replicas field ${quote(specReplicasPath)} cannot be empty`);
      let holder = parent as unknown as JsonObject;
      for (const key of replicasPath.slice(0, -1)) {
        if (!isObject(own(holder, key))) setOwn(holder, key, {});
        holder = holder[key] as JsonObject;
      }
      setOwn(holder, replicasPath.at(-1) ?? '', spec.replicas ?? 0);
    },
  };
}
