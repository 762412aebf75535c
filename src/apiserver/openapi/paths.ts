import { splitApiVersion } from '../../api/object.ts';
import type { Field } from '../../api/shape.ts';
import { mapInSlices } from '../../base/in-slices.ts';
import { type BodyType, bodyTypeOf, verbsOf } from '../../registry/endpoint.ts';
import type { Resource, StreamSubresource } from '../../registry/resource.ts';
import type { ServedVersion } from '../discovery/groups.ts';
import { byText } from '../discovery/groups.ts';
import { MEDIA_TYPES } from '../negotiation.ts';
import { patchMediaTypes } from '../patch-body.ts';
import {
  type Content,
  METHODS,
  type Method,
  type Operation,
  type Parameter,
  type PathItem,
  type Schema,
} from './model.ts';
import type { Schemas } from './schemas.ts';

const FORMATS = Object.values(MEDIA_TYPES);
const STREAMING_FORMATS = [...FORMATS, `${MEDIA_TYPES.json};stream=watch`, `${MEDIA_TYPES.protobuf};stream=watch`];
const REASONS: Record<number, string> = { 200: 'OK', 201: 'Created', 202: 'Accepted' };

const formatsOf = ({ custom }: Resource): string[] =>
  FORMATS.filter((type) => !custom || type !== MEDIA_TYPES.protobuf);
const bodyTypesOf = (resource: Resource): string[] => (resource.custom ? formatsOf(resource) : ['*/*']);
const capital = (text: string): string => text.replace(/^./, (first) => first.toUpperCase());
const content = (types: string[], schema: Schema): Content =>
  Object.fromEntries(types.map((type) => [type, { schema }]));
const parameter = (name: string, type = 'string'): Parameter => ({
  name,
  in: 'query',
  schema: { type, uniqueItems: true },
});
const pathParameters = (path: string): Parameter[] =>
  [...path.matchAll(/\{(\w+)\}/g)].map(([, name = '']) => ({ ...parameter(name), in: 'path', required: true }));

/** The fields of an options kind, as query parameters. */
function optionsOf({ source }: Schemas, id: string, without: string[] = []): Parameter[] {
  const typeOf = ({ shape }: Field): string => {
    const { type } = shape.type === 'list' ? shape.items : shape;
    return type === 'bool' ? 'boolean' : type.startsWith('int') ? 'integer' : 'string';
  };
  const usable = ({ name, shape }: Field): boolean =>
    !['kind', 'apiVersion', ...without].includes(name) && shape.type !== 'struct' && shape.type !== 'time';
  return source
    .struct(id)
    .fields.filter(usable)
    .map((field) => parameter(field.name, typeOf(field)));
}

/** Parameters that all of a path's operations take are listed once, on the path. */
function pathItem(path: string, operations: [Method, Operation][]): PathItem {
  const byName = (a: Parameter, b: Parameter): number => byText(a.name, b.name);
  const takes = ({ parameters = [] }: Operation, { name }: Parameter): boolean =>
    parameters.some((each) => each.name === name);
  const common =
    operations[0]?.[1].parameters?.filter((each) => operations.every(([, operation]) => takes(operation, each))) ?? [];
  const entries = operations.map(([method, operation]) => {
    const own = operation.parameters?.filter((each) => !common.some(({ name }) => name === each.name)).sort(byName);
    return [method, { ...operation, parameters: own?.length ? own : undefined }];
  });
  const parameters = [...pathParameters(path), ...common].sort(byName);
  return { ...Object.fromEntries(entries), parameters: parameters.length ? parameters : undefined };
}

interface Spec {
  /** What the operation's id begins with, and what follows the group and version in it. */
  id: [string, string];
  action?: string;
  type?: Pick<BodyType, 'apiVersion' | 'kind'>;
  parameters?: Parameter[];
  body?: Operation['requestBody'];
  codes?: number[];
  answer: Content;
}

/** Every path of one group and version, as upstream publishes them. */
export async function pathsOf(
  { apiVersion, version, resources }: ServedVersion,
  schemas: Schemas,
): Promise<[string, PathItem][]> {
  const { group } = splitApiVersion(apiVersion);
  const root = `${group ? '/apis' : '/api'}/${apiVersion}`;
  const groupName = (group || 'core')
    .replace(/\.k8s\.io$/, '')
    .replace(/[.-](.)/g, (_, letter: string) => letter.toUpperCase());
  const paths = new Map<string, [Method, Operation][]>();
  const add = (
    path: string,
    method: Method,
    { id, action, type, parameters, body, codes = [200], answer }: Spec,
  ): void => {
    const responses = Object.fromEntries(
      codes.map((code) => [code, { description: REASONS[code] ?? '', content: answer }]),
    );
    const operation: Operation = {
      tags: [`${groupName}_${version}`],
      operationId: `${id[0]}${capital(groupName)}${capital(version)}${id[1]}`,
      parameters,
      requestBody: body,
      responses: { ...responses, 401: { description: 'Unauthorized' } },
      'x-kubernetes-action': action,
      'x-kubernetes-group-version-kind': type && { ...splitApiVersion(type.apiVersion), kind: type.kind },
    };
    paths.set(`${root}${path}`, [...(paths.get(`${root}${path}`) ?? []), [method, operation]]);
  };
  const options = (kind: string, without?: string[]): Parameter[] => [
    parameter('pretty'),
    ...optionsOf(schemas, `meta.v1.${kind}Options`, without),
  ];

  function addObject(resource: Resource, subresource: string, path: string, name: string): void {
    const bodyType = bodyTypeOf({ resource, subresource });
    const verbs = verbsOf({ resource, subresource }) ?? [];
    const schema = bodyType === resource ? schemas.resource(resource) : schemas.message(bodyType.shape.id);
    const type = resource.custom ? resource : bodyType;
    const answer = content(formatsOf(resource), schema);
    const body = { content: content(bodyTypesOf(resource), schema), required: true as const };
    const item = subresource ? `${path}/{name}/${subresource}` : `${path}/{name}`;
    if (verbs.includes('get'))
      add(item, 'get', {
        id: ['read', name],
        action: 'get',
        type,
        parameters: resource.custom ? options('Get') : [parameter('pretty')],
        answer,
      });
    if (verbs.includes('create')) {
      add(subresource ? item : path, 'post', {
        id: ['create', name],
        action: 'post',
        type,
        parameters: options('Create'),
        body,
        codes: [200, 201, 202],
        answer,
      });
    }
    if (verbs.includes('update'))
      add(item, 'put', {
        id: ['replace', name],
        action: 'put',
        type,
        parameters: options('Update'),
        body,
        codes: [200, 201],
        answer,
      });
    if (verbs.includes('patch')) {
      const patch = { content: content(patchMediaTypes(resource), schemas.patch()), required: true as const };
      add(item, 'patch', {
        id: ['patch', name],
        action: 'patch',
        type,
        parameters: options('Patch'),
        body: patch,
        codes: resource.custom ? [200] : [200, 201],
        answer,
      });
    }
  }

  function addDeletes(resource: Resource, path: string, name: string): void {
    const body = { content: content(bodyTypesOf(resource), schemas.message('meta.v1.DeleteOptions')) };
    const status = content(formatsOf(resource), schemas.message('meta.v1.Status'));
    // A Namespace is sent back too, but upstream documents a Status.
    const answer =
      resource.returnsDeletedObject && !resource.markTerminating
        ? content(FORMATS, schemas.message(resource.shape.id))
        : status;
    add(`${path}/{name}`, 'delete', {
      id: ['delete', name],
      action: 'delete',
      type: resource,
      parameters: options('Delete'),
      body,
      codes: [200, 202],
      answer,
    });
    if (!resource.verbs.includes('deletecollection')) return;
    const parameters = [
      ...options('Delete'),
      ...optionsOf(schemas, 'meta.v1.ListOptions', ['watch', 'allowWatchBookmarks']),
    ];
    add(path, 'delete', {
      id: ['delete', `Collection${name}`],
      action: 'deletecollection',
      type: resource,
      ...(resource.custom ? { parameters: options('List') } : { parameters, body }),
      answer: status,
    });
  }

  function addLists(resource: Resource, path: string, name: string, suffix: string): void {
    const common = { type: resource, parameters: options('List') };
    const list = schemas.resource(resource, true);
    add(path, 'get', {
      ...common,
      id: ['list', `${name}${suffix}`],
      action: 'list',
      answer: content(resource.custom ? formatsOf(resource) : STREAMING_FORMATS, list),
    });
    if (!resource.verbs.includes('watch') || resource.custom) return;
    const answer = content(STREAMING_FORMATS, schemas.message('meta.v1.WatchEvent'));
    add(`/watch${path}`, 'get', { ...common, id: ['watch', `${name}List${suffix}`], action: 'watchlist', answer });
    if (!suffix) add(`/watch${path}/{name}`, 'get', { ...common, id: ['watch', name], action: 'watch', answer });
  }

  function addStream(resource: Resource, { kind, verbs }: StreamSubresource, path: string, name: string): void {
    if (kind === resource.kind) {
      const parameters = [parameter('pretty'), ...optionsOf(schemas, `${resource.shape.id}LogOptions`)];
      add(path, 'get', {
        id: ['read', name],
        action: 'get',
        type: resource,
        parameters,
        answer: content(['text/plain', ...FORMATS], { type: 'string' }),
      });
      return;
    }
    const proxies = verbs.includes('delete');
    const common = {
      action: 'connect',
      type: { apiVersion, kind },
      parameters: optionsOf(schemas, `core.v1.${kind}`),
      answer: content(['*/*'], { type: 'string' }),
    };
    for (const method of proxies ? METHODS : (['get', 'post'] as const)) {
      add(path, method, { ...common, id: ['connect', `${capital(method)}${name}`] });
      if (proxies) add(`${path}/{path}`, method, { ...common, id: ['connect', `${capital(method)}${name}WithPath`] });
    }
  }

  if (resources.some(({ custom }) => !custom))
    add('/', 'get', {
      id: ['get', 'APIResources'],
      answer: content(FORMATS, schemas.message('meta.v1.APIResourceList')),
    });
  await mapInSlices(resources, (resource) => {
    const { namespaced, plural, kind, verbs, subresources = {} } = resource;
    const [path, name] = namespaced ? [`/namespaces/{namespace}/${plural}`, `Namespaced${kind}`] : [`/${plural}`, kind];
    addObject(resource, '', path, name);
    if (verbs.includes('delete')) addDeletes(resource, path, name);
    if (verbs.includes('list')) addLists(resource, path, name, '');
    if (verbs.includes('list') && namespaced) addLists(resource, `/${plural}`, kind, 'ForAllNamespaces');
    for (const [part, subresource] of Object.entries(subresources)) {
      if (subresource.type === 'stream')
        addStream(resource, subresource, `${path}/{name}/${part}`, `${name}${capital(part)}`);
      else addObject(resource, part, path, `${name}${capital(part)}`);
    }
  });
  return mapInSlices([...paths], ([path, operations]) => [path, pathItem(path, operations)]);
}
