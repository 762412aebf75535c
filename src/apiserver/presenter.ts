import { quote } from '../api/go-format.ts';
import type { KubeObject, List, Status } from '../api/object.ts';
import { badRequest, StatusError } from '../api/status.ts';
import type { Clock } from '../base/clock.ts';
import { mapInSlices } from '../base/in-slices.ts';
import { bodyTypeOf, subresourceOf } from '../registry/endpoint.ts';
import type { ApiRequest } from '../registry/request.ts';
import { reuseJson, type Typed } from './encoding.ts';
import { encodeList, encodeMetadataList, encodeText } from './list-encoding.ts';
import { MEDIA_TYPES, notAcceptable, type Representation, TEXT_TYPES } from './negotiation.ts';
import type { Reply } from './reply.ts';
import { metadataOnly, type TableMaker, tableMaker } from './table.ts';

const OTHER_KINDS = ['Table', 'PartialObjectMetadata', 'PartialObjectMetadataList'];
const META_VERSIONS = ['meta.k8s.io/v1', 'meta.k8s.io/v1beta1'];

function isTabular(request: ApiRequest): boolean {
  const subresource = subresourceOf(request);
  if (!subresource) return !request.resource.computed?.create;
  return subresource.type === 'view' || (subresource.type === 'stored' && subresource.tabular !== false);
}

/** Shows a resource's objects as the client asked: whole, as a Table, or as metadata only. */
export class Presenter {
  readonly representation: Representation;
  readonly #reply: Reply;
  readonly #request: ApiRequest;
  readonly #clock: Clock;
  readonly #onRead: ((object: KubeObject) => KubeObject) | undefined;
  #headers = true;

  /** Throws if nothing that the client accepts can be given, so make it before doing the work. */
  constructor(reply: Reply, request: ApiRequest, clock: Clock) {
    const textOnly = bodyTypeOf(request).shape.unstructured;
    const representation = reply.negotiate(
      ({ kind, apiVersion }) =>
        OTHER_KINDS.includes(kind) && (kind !== 'Table' || isTabular(request)) && META_VERSIONS.includes(apiVersion),
      textOnly,
    );
    if (!representation) throw notAcceptable(textOnly && TEXT_TYPES);
    this.representation = representation;
    this.#reply = reply;
    this.#request = request;
    this.#clock = clock;
    this.#onRead = request.subresource ? undefined : request.resource.onRead;
  }

  /** One object of an answer or a watch. */
  readonly show = (object: KubeObject): Typed => {
    const { as } = this.representation;
    if (!as) return object;
    if (as.kind === 'Table') {
      const { rowOf, tableOf } = this.#tableMaker(as.apiVersion);
      return tableOf([rowOf(object)], { resourceVersion: object.metadata.resourceVersion });
    }
    if (as.kind === 'PartialObjectMetadata') return metadataOnly(this.#request.resource, object, as.apiVersion);
    throw this.#wrongNumber('not a list', '');
  };

  object(code: number, answer: KubeObject | Status): void {
    const { written } = this.#request;
    if (written?.object === answer && this.representation.format === 'json') reuseJson(written);
    if (answer.kind === 'Status') this.#reply.status(code, answer as Status);
    else
      this.#reply.object(
        code,
        this.show(this.#onRead?.(answer as KubeObject) ?? (answer as KubeObject)),
        this.representation,
      );
  }

  async list(stored: List<KubeObject>): Promise<void> {
    const list = this.#onRead ? { ...stored, items: await mapInSlices(stored.items, this.#onRead) } : stored;
    const { representation } = this;
    const { as, format } = representation;
    const { resource } = this.#request;
    const send = (answer: Typed, body: Buffer): void =>
      this.#reply.bytes(200, MEDIA_TYPES[format], body, undefined, answer);
    if (as?.kind === 'PartialObjectMetadata') throw this.#wrongNumber('a list', 'List');
    if (as?.kind === 'Table') {
      const { rowOf, tableOf } = this.#tableMaker(as.apiVersion);
      const rows = await mapInSlices(list.items, rowOf);
      const table = tableOf(rows, list.metadata);
      send(table, await encodeText(table, 'rows', rows, representation));
    } else if (as) {
      const items = await mapInSlices(list.items, (item) => metadataOnly(resource, item, as.apiVersion));
      const partial = { ...as, metadata: list.metadata, items };
      send(
        { ...partial, items: items.length ? items : null } as Typed,
        await encodeMetadataList(partial, representation),
      );
    } else send(list, await encodeList(list, representation, Boolean(resource.custom)));
  }

  #tableMaker(apiVersion: string): TableMaker {
    if (this.representation.format === 'protobuf') {
      const why = 'does not implement the protobuf marshalling interface and cannot be encoded to a protobuf message';
      throw new StatusError(406, 'NotAcceptable', `object *v1.Table ${why}`);
    }
    const includeObject = this.#reply.query.text('includeObject');
    if (includeObject && !['Metadata', 'Object', 'None'].includes(includeObject)) {
      const why = `includeObject: Invalid value: ${quote(includeObject)}: must be 'Metadata', 'Object', 'None', or empty`;
      throw badRequest(`Unable to convert to Table as requested: ${why}`);
    }
    const headers = this.#headers;
    this.#headers = false;
    return tableMaker(this.#request, { apiVersion, includeObject, headers, now: this.#clock.now() });
  }

  #wrongNumber(is: string, suffix: string): StatusError {
    const { shape, kind } = bodyTypeOf(this.#request);
    const goType = `*${shape.id.split('.')[0]}.${kind}${suffix}`;
    return new StatusError(
      406,
      'NotAcceptable',
      `you requested ${this.representation.as?.kind}, but the requested object is ${is} (${goType})`,
    );
  }
}
