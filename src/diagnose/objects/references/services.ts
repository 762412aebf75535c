// Services, and the Ingresses that lead to them.
import type { Container, Service, ServicePort } from '../../../api/generated/core-v1.ts';
import type { Ingress, IngressBackend } from '../../../api/generated/networking-v1.ts';
import { isSidecar } from '../../../rules/pod-requests.ts';
import type { Finding } from '../../finding.ts';
import { subjectOf } from '../../sourced-object.ts';
import type { Item } from '../item.ts';
import type { Verdict } from '../verdict.ts';
import { follow, isHidden } from './missing.ts';
import { offer } from './near-miss.ts';
import type { Candidate } from './pod-index.ts';
import { mentionsPort, probedPorts } from './probes.ts';
import { checkSelector } from './selectors.ts';

const NETWORKING = 'networking.k8s.io/v1';

export const serversOf = (selected: readonly Candidate[]): Container[] =>
  selected.flatMap(({ spec }) => [...(spec.containers ?? []), ...(spec.initContainers ?? []).filter(isSidecar)]);

const targetOf = ({ port, targetPort }: ServicePort): number | string => targetPort || port;

function checkTargetPorts(verdict: Verdict, item: Item<Service>, selected: readonly Candidate[]): void {
  const { ports = [], clusterIP } = item.object.spec;
  const containers = serversOf(selected);
  const declared = containers.flatMap((each) => each.ports ?? []);
  const targets = ports.map(targetOf);
  const whose = subjectOf(selected[0]?.workload.item.object ?? item.object);
  for (const [index, port] of ports.entries()) {
    const target = targetOf(port);
    const { protocol = 'TCP' } = port;
    const alike = declared.filter(({ name, containerPort }) => target === name || target === containerPort);
    if (alike.some((each) => (each.protocol ?? 'TCP') === protocol) || isHidden(target)) continue;
    const field = `spec.ports[${index}].targetPort`;
    const says = `sends to ${alike.length > 0 ? `${protocol} ` : ''}port ${target}, which ${whose} does not have`;
    const fault = { kind: 'wrong-port', field, key: String(target), says };
    if (typeof target === 'string') {
      const names = [...new Set(declared.flatMap(({ name }) => name ?? []))];
      const hint = alike.length > 0 ? 'Their protocols differ.' : offer(target, names, 'named ports');
      verdict.report(item, { ...fault, advice: `${hint} Make ${field} and the container's ports agree.` });
      continue;
    }
    // Declaring a port is optional, and the clients of a headless Service dial whichever they like.
    const mayListen = (each: Container): boolean =>
      mentionsPort(each, target) || probedPorts(each).some((probed) => probed.port === target);
    if (declared.length === 0 || clusterIP === 'None' || (alike.length === 0 && containers.some(mayListen))) continue;
    const spare = declared.filter(
      ({ name = '', containerPort }) => !targets.includes(name) && !targets.includes(containerPort),
    );
    const numbers = [...new Set((spare.length > 0 ? spare : declared).map(({ containerPort }) => containerPort))];
    // The first container is the app, and those after it are often helpers that listen on nothing.
    const isSure = spare.length > 0 && alike.length === 0 && selected.every(({ spec }) => spec.containers?.[0]?.ports);
    verdict.report(item, {
      ...fault,
      severity: isSure ? 'warning' : 'info',
      advice: `Set ${field} to ${numbers.slice(0, 5).join(' or ')}, or declare port ${target} if the program listens on it.`,
    });
  }
}

export interface ServiceReference {
  namespace?: string;
  name?: string;
  field: string;
  port?: number | string;
  portField: string;
}

/** Reports a Service that is missing, or that lacks the port. */
export function followService(verdict: Verdict, from: Item, reference: ServiceReference): Finding | undefined {
  const { namespace, name, field, port, portField } = reference;
  const target = { apiVersion: 'v1', kind: 'Service', namespace, name, field } as const;
  const service = verdict.inventory.find(target);
  if (!service) return follow(verdict, from, target);
  const { ports = [], type } = service.object.spec;
  if (!port || service.isPrinted || type === 'ExternalName' || isHidden(port)) return undefined;
  if (ports.some((each) => each.port === port || each.name === port)) return undefined;
  const known = ports.map((each) => (typeof port === 'string' && each.name) || String(each.port));
  const behind = ports.find(({ targetPort }) => targetPort === port);
  const hint = behind ? `That is the targetPort of its port ${behind.port}.` : offer(String(port), known, 'ports');
  return verdict.report(from, {
    kind: 'wrong-port',
    field: portField,
    key: `${namespace}/${name} ${port}`,
    says: `refers to port ${port}, which Service ${name} does not have`,
    advice: `${hint} Correct ${portField}.`,
  });
}

function checkIngress(verdict: Verdict, item: Item<Ingress>): void {
  const { metadata, spec } = item.object;
  const { namespace } = metadata;
  function checkBackend({ service }: IngressBackend, at: string): void {
    // AWS's controller takes such a backend from an annotation.
    if (!service || service.port.name === 'use-annotation') return;
    const { name, port } = service;
    const portField = `${at}.service.port.${port.name ? 'name' : 'number'}`;
    const field = `${at}.service.name`;
    followService(verdict, item, { namespace, name, field, port: port.name ?? port.number, portField });
  }
  checkBackend(spec.defaultBackend ?? {}, 'spec.defaultBackend');
  for (const [rule, { http }] of (spec.rules ?? []).entries())
    for (const [path, { backend }] of (http?.paths ?? []).entries())
      checkBackend(backend, `spec.rules[${rule}].http.paths[${path}].backend`);
  for (const [index, { secretName: name }] of (spec.tls ?? []).entries())
    follow(verdict, item, {
      apiVersion: 'v1',
      kind: 'Secret',
      namespace,
      name,
      field: `spec.tls[${index}].secretName`,
    });
  // A cluster for tests usually has no ingress controller at all, which is no fault of the app.
  const severity = verdict.inventory.all(NETWORKING, 'IngressClass').length > 0 ? 'warning' : 'info';
  const field = 'spec.ingressClassName';
  follow(
    verdict,
    item,
    { apiVersion: NETWORKING, kind: 'IngressClass', name: spec.ingressClassName, field },
    { severity },
  );
}

export function checkServices(verdict: Verdict): void {
  for (const item of verdict.inventory.staying('v1', 'Service')) {
    const { selector: matchLabels, type } = item.object.spec;
    if (!matchLabels || type === 'ExternalName') continue;
    const selected = checkSelector(verdict, item, { field: 'spec.selector', selector: { matchLabels }, warnsFrom: -1 });
    if (selected.length > 0) checkTargetPorts(verdict, item, selected);
  }
  for (const item of verdict.inventory.staying(NETWORKING, 'Ingress')) checkIngress(verdict, item);
}
