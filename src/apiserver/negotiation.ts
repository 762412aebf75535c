import { StatusError } from '../api/status.ts';
import { own } from '../base/json.ts';
import { perText } from '../base/lazy.ts';
import type { Format } from './decode-body.ts';

export const MEDIA_TYPES: Record<Format, string> = {
  json: 'application/json',
  yaml: 'application/yaml',
  protobuf: 'application/vnd.kubernetes.protobuf',
};
const FORMATS: Record<string, Format> = Object.fromEntries(
  Object.entries(MEDIA_TYPES).map(([format, type]) => [type, format as Format]),
);
const ALL_TYPES = Object.values(MEDIA_TYPES).join(', ');

/** One choice of an Accept header. */
export interface Offer {
  type: string;
  parameters: Record<string, string>;
}

/** How to write an answer. */
export interface Representation {
  format: Format;
  /** Another kind that the object is to be shown as, such as `Table`, and that kind's apiVersion. */
  as?: { kind: string; apiVersion: string };
  pretty?: boolean;
}

export const mediaTypeOf = perText((contentType) => (contentType.split(';')[0] ?? '').trim().toLowerCase());

/** Most wanted first. */
export const parseAccept = perText((accept): readonly Offer[] => {
  const offers = (accept || '*/*').split(',').map((clause): Offer => {
    const pairs = clause
      .split(';')
      .slice(1)
      .map((pair) => pair.split('=').map((part) => part.trim()));
    return { type: mediaTypeOf(clause), parameters: Object.fromEntries(pairs) };
  });
  const rank = ({ type, parameters }: Offer): number => Number(parameters.q ?? 1) * 1000 - type.split('*').length / 10;
  return offers.sort((a, b) => rank(b) - rank(a));
});

const JSON_ONLY: Representation = { format: 'json' };

/** `allows` says which other kinds the endpoint can show. Undefined if nothing that is offered can be given. */
export function negotiate(
  accept: string | undefined,
  allows: (as: NonNullable<Representation['as']>, format: Format) => boolean,
  textOnly = false,
): Representation | undefined {
  if (!accept || accept === MEDIA_TYPES.json) return JSON_ONLY;
  for (const { type, parameters } of parseAccept(accept)) {
    const format = type === '*/*' || type === 'application/*' ? 'json' : own(FORMATS, type);
    const { as: kind = '', g = '', v = '', stream, pretty } = parameters;
    const as = kind || g || v ? { kind, apiVersion: `${g}/${v}` } : undefined;
    if (format && (!stream || stream === 'watch') && (as ? allows(as, format) : !textOnly || format !== 'protobuf'))
      return { format, as, pretty: pretty === '1' };
  }
  return undefined;
}

export const notAcceptable = (types = ALL_TYPES): StatusError =>
  new StatusError(406, 'NotAcceptable', `only the following media types are accepted: ${types}`);

export const unsupportedMediaType = (types = ALL_TYPES): StatusError =>
  new StatusError(
    415,
    'UnsupportedMediaType',
    `the body of the request was in an unknown format - accepted media types include: ${types}`,
  );

export const TEXT_TYPES = `${MEDIA_TYPES.json}, ${MEDIA_TYPES.yaml}`;

/** Custom resources have no protobuf. */
export function bodyFormat(contentType: string | undefined, textOnly = false): Format {
  const format = contentType ? own(FORMATS, mediaTypeOf(contentType)) : 'json';
  if (!format || (textOnly && format === 'protobuf')) throw unsupportedMediaType(textOnly ? TEXT_TYPES : ALL_TYPES);
  return format;
}
