// The edits to try: each step after the first, and each field of the custom resources in the last.
import type { CustomResourceDefinition } from '../../api/generated/apiextensions-v1.ts';
import { keyOf, splitApiVersion } from '../../api/object.ts';
import { hasReason } from '../../api/status.ts';
import { type JsonObject, stringify } from '../../base/json.ts';
import { lazy } from '../../base/lazy.ts';
import type { Client } from '../../client/client.ts';
import type { Manifest } from '../../cluster/manifest-objects.ts';
import { withoutNulls } from '../../merge/merge-patch.ts';
import { type Field, fieldsOf } from './fields.ts';
import type { EditPlan, EditSteps, Phase } from './plan.ts';

/** So that the values of a field take no longer to find than to try. */
const MAX_CANDIDATES = 24;

const nameOf = ({ object: { kind, metadata } }: Manifest): string => `${kind}/${keyOf(metadata)}`;

/** What is there once these steps have been applied in turn. */
export const accumulated = (phases: readonly Phase[]): Manifest[] => [
  ...new Map(phases.flatMap(({ apply = [] }) => apply.map((each) => [nameOf(each), each] as const))).values(),
];

/** `client` is of a cluster that has the CRDs and calls no admission webhooks. */
async function isValid(client: Client, object: JsonObject): Promise<boolean> {
  const { apiVersion, kind, metadata } = object as unknown as Manifest['object'];
  const body = withoutNulls({
    ...object,
    metadata: { name: metadata.name, namespace: 'default' },
  }) as Manifest['object'];
  return client
    .resource(apiVersion, kind)
    .create(body, { dryRun: true })
    .then(
      () => true,
      (error) => !hasReason(error, 'Invalid', 'BadRequest'),
    );
}

/** The values that a field goes round: the step's own first. The seed chooses among those of an enum. */
async function cycleOf(client: Client, field: Field, seed: number): Promise<unknown[]> {
  const valid: unknown[] = [];
  const all = field.candidates().slice(0, MAX_CANDIDATES);
  const isAbsent = field.value === undefined;
  for (const value of all) if (valid.length < 3 && (await isValid(client, field.with(value)))) valid.push(value);
  const turn = valid.length > 2 ? (seed - 1) % valid.length : 0;
  const others = [...valid.slice(turn), ...valid.slice(0, turn)].slice(0, isAbsent ? 2 : 1);
  const mayGo = !isAbsent && !field.isRequired && (await isValid(client, field.with(undefined)));
  return [field.value, ...others, ...(mayGo ? [undefined] : [])];
}

function doingOf(path: string, from: unknown, to: unknown): string {
  const text = (value: unknown): string => stringify(value).slice(0, 120);
  if (to === undefined) return `removing ${path}, which was ${text(from)}`;
  return from === undefined ? `setting ${path} to ${text(to)}` : `changing ${path} from ${text(from)} to ${text(to)}`;
}

function plansFor(
  client: Client,
  all: readonly Manifest[],
  manifest: Manifest,
  field: Field,
  seed: number,
  prefix: string,
): [number, EditPlan][] {
  const cycle = lazy(() => cycleOf(client, field, seed));
  const stepsWith = (value: unknown): Manifest[] =>
    all.map((each) =>
      each === manifest ? { ...manifest, object: field.with(value) as unknown as Manifest['object'] } : each,
    );
  const prepare = (action: string) => async (): Promise<EditSteps | undefined> => {
    const values = await cycle();
    const at = (index: number): unknown => values[index % values.length];
    const actionAt = (index: number): string =>
      at(index) === undefined ? 'set' : at(index + 1) === undefined ? 'remove' : 'change';
    const index = values.length > 1 ? values.findIndex((_, each) => actionAt(each) === action) : -1;
    if (index < 0) return undefined;
    const doing = `${doingOf(field.path, at(index), at(index + 1))}${prefix && `, in ${nameOf(manifest)}`}`;
    return { doing, from: stepsWith(at(index)), to: stepsWith(at(index + 1)), next: stepsWith(at(index + 2)) };
  };
  const isLeaf = field.candidates().length > 0;
  const subject = `${prefix}${field.path}`;
  return [...(isLeaf ? ['change'] : []), ...(field.isRequired ? [] : ['remove', 'set'])].map((action) => [
    field.distance + 0.5,
    { id: `edit:${action}:${subject}`, type: 'edit', subject, prepare: prepare(action) },
  ]);
}

/** Each with its rank. `steps` are the phases before the deletion. */
export async function editPlans(client: Client, steps: readonly Phase[], seed: number): Promise<[number, EditPlan][]> {
  const ofSteps = steps.slice(1).map(({ name, doing }, index): [number, EditPlan] => {
    const edit = { doing, from: accumulated(steps.slice(0, index + 1)), to: accumulated(steps.slice(0, index + 2)) };
    return [0, { id: `edit:${name}`, type: 'edit', subject: name, prepare: async () => edit }];
  });
  const { items } = await client.resource('apiextensions.k8s.io/v1', 'CustomResourceDefinition').list();
  const all = accumulated(steps);
  const custom = all.flatMap((manifest) => {
    const { group, version } = splitApiVersion(manifest.object.apiVersion);
    const isIts = ({ spec }: CustomResourceDefinition): boolean =>
      spec.group === group && spec.names.kind === manifest.object.kind;
    const served = items.find(isIts)?.spec.versions?.find(({ name }) => name === version);
    return served ? { manifest, schema: served.schema?.openAPIV3Schema } : [];
  });
  const ofFields = custom.flatMap(({ manifest, schema }) =>
    fieldsOf(manifest.object as unknown as JsonObject, schema).flatMap((field) =>
      plansFor(client, all, manifest, field, seed, custom.length > 1 ? `${nameOf(manifest)}/` : ''),
    ),
  );
  return [...ofSteps, ...ofFields];
}
