import { quote } from '../api/go-format.ts';
import type { KubeObject, List, Status } from '../api/object.ts';
import { badRequest, StatusError } from '../api/status.ts';
import type { Clock } from '../base/clock.ts';
import { bodyTypeOf, subresourceOf } from '../registry/endpoint.ts';
import type { ApiRequest } from '../registry/request.ts';
import { encodeList, type Typed } from './encoding.ts';
import { MEDIA_TYPES, notAcceptable, type Representation, TEXT_TYPES } from './negotiation.ts';
import type { Reply } from './reply.ts';
import { metadataOnly, tableOf } from './table.ts';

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
    if (as.kind === 'Table')
      return this.#table([object], { resourceVersion: object.metadata.resourceVersion }, as.apiVersion);
    if (as.kind === 'PartialObjectMetadata') return metadataOnly(this.#request.resource, object, as.apiVersion);
    throw this.#wrongNumber('not a list', '');
  };

  object(code: number, answer: KubeObject | Status): void {
    if (answer.kind === 'Status') this.#reply.status(code, answer as Status);
    else
      this.#reply.object(
        code,
        this.show(this.#onRead?.(answer as KubeObject) ?? (answer as KubeObject)),
        this.representation,
      );
  }

  list(stored: List<KubeObject>): void {
    const list = this.#onRead ? { ...stored, items: stored.items.map(this.#onRead) } : stored;
    const { representation } = this;
    const { as, format } = representation;
    if (as?.kind === 'PartialObjectMetadata') throw this.#wrongNumber('a list', 'List');
    if (as?.kind === 'Table') {
      this.#reply.object(200, this.#table(list.items, list.metadata, as.apiVersion), representation);
    } else if (as) {
      const items = list.items.map((item) => metadataOnly(this.#request.resource, item, as.apiVersion));
      this.#reply.object(
        200,
        { ...as, metadata: list.metadata, items: items.length ? items : null } as Typed,
        representation,
      );
    } else {
      this.#reply.bytes(
        200,
        MEDIA_TYPES[format],
        encodeList(list, representation, Boolean(this.#request.resource.custom)),
        undefined,
        list,
      );
    }
  }

  #table(objects: KubeObject[], metadata: List<KubeObject>['metadata'], apiVersion: string): Typed {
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
    return tableOf(this.#request, objects, metadata, { apiVersion, includeObject, headers, now: this.#clock.now() });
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
