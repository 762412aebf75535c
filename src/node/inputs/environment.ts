import type { Container, EnvVarSource, Pod, Service } from '../../api/generated/core-v1.ts';
import { type DownwardSource, fieldValue, resourceValue } from './downward.ts';
import { type ExpansionBudget, expand, type Variables } from './expansion.ts';
import type { Lookup } from './references.ts';

/** The variables, in Docker's old form, that tell a pod of the API server and the Services beside it. */
export function serviceVariables({ metadata, spec }: Pod, services: readonly Service[]): Variables {
  const variables: Variables = new Map();
  const spelled = (name = ''): string => name.toUpperCase().replaceAll('-', '_');
  for (const service of services) {
    const { name, namespace } = service.metadata;
    const { clusterIP: ip = 'None', ports = [] } = service.spec;
    const isLinked = namespace === metadata.namespace && spec.enableServiceLinks !== false;
    if (ip === 'None' || !(isLinked || (name === 'kubernetes' && namespace === 'default'))) continue;
    const set = (suffix: string, value: string | number): unknown =>
      variables.set(`${spelled(name)}_${suffix}`, String(value));
    set('SERVICE_HOST', ip);
    for (const [index, { name: portName, port, protocol = 'TCP' }] of ports.entries()) {
      const url = `${protocol.toLowerCase()}://${ip.includes(':') ? `[${ip}]` : ip}:${port}`;
      if (index === 0) set('SERVICE_PORT', port);
      if (index === 0) set('PORT', url);
      if (portName) set(`SERVICE_PORT_${spelled(portName)}`, port);
      const details = { '': url, _PROTO: protocol.toLowerCase(), _PORT: port, _ADDR: ip };
      for (const [suffix, value] of Object.entries(details)) set(`PORT_${port}_${protocol}${suffix}`, value);
    }
  }
  return variables;
}

async function required(
  lookUp: Lookup,
  kind: 'ConfigMap' | 'Secret',
  { name, optional }: { name?: string; optional?: boolean } = {},
) {
  const values = await lookUp(kind, name);
  if (!values && !optional) throw new Error(`${kind.toLowerCase()} "${name}" not found`);
  return values;
}

async function resolve(
  source: EnvVarSource,
  container: Container,
  where: DownwardSource,
  lookUp: Lookup,
): Promise<string | undefined> {
  if (source.fieldRef) return fieldValue(where, source.fieldRef.fieldPath);
  if (source.resourceFieldRef) return resourceValue(where, source.resourceFieldRef, container.name);
  const [kind, ref] = source.secretKeyRef
    ? (['Secret', source.secretKeyRef] as const)
    : (['ConfigMap', source.configMapKeyRef] as const);
  const value = ref && (await required(lookUp, kind, ref))?.get(ref.key);
  if (value || !ref || ref.optional) return value?.toString();
  throw new Error(`couldn't find key ${ref.key} in ${kind} ${where.pod.metadata.namespace}/${ref.name}`);
}

/** Throws, in the kubelet's words, for a reference that leads nowhere; and if the budget runs out. */
export async function environmentOf(
  container: Container,
  where: DownwardSource,
  lookUp: Lookup,
  budget: ExpansionBudget,
  fromServices?: Variables,
): Promise<Variables> {
  const variables = new Map(fromServices);
  for (const { prefix = '', configMapRef, secretRef } of container.envFrom ?? []) {
    const values = await required(lookUp, secretRef ? 'Secret' : 'ConfigMap', secretRef ?? configMapRef);
    for (const [key, value] of values ?? [])
      variables.set(budget.take(`${prefix}${key}`), budget.takeWhole(value.toString()));
  }
  for (const { name, value = '', valueFrom } of container.env ?? []) {
    const text = valueFrom ? await resolve(valueFrom, container, where, lookUp) : expand(value, variables, budget);
    if (text !== undefined) variables.set(budget.take(name), valueFrom ? budget.takeWhole(text) : text);
  }
  return variables;
}
