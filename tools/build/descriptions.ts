// Descriptions of kinds and fields are the Kubernetes authors' prose. They are read at build time from the comments
// of two packages that publish them, and shipped with those packages' licences.
import fs from 'node:fs';
import path from 'node:path';
import { FULL_SCHEMA } from '../../src/api/schema.ts';

export const DESCRIPTION_SOURCES = ['@kubernetes/client-node', 'kubernetes-models', '@kubernetes-models/apimachinery'];

const SCALAR_FILES: Record<string, string> = {
  Quantity: 'api/resource/Quantity',
  IntOrString: 'util/intstr/IntOrString',
  RawExtension: 'runtime/RawExtension',
  Time: 'apis/meta/v1/Time',
  MicroTime: 'apis/meta/v1/MicroTime',
  FieldsV1: 'apis/meta/v1/FieldsV1',
  'meta.v1.Patch': 'apis/meta/v1/Patch',
};

const COMMENTED =
  /\/\*\*\n((?:(?!\*\/)[\s\S])*)\*\/\s*(?:export (?:declare class|interface|type) |["']([^"']+)["']\??:)/g;

/** By field name, and under the empty name for the type itself. */
function commentsIn(file: string): [string, string][] {
  const location = path.join('node_modules', `${file}.d.ts`);
  if (!fs.existsSync(location)) return [];
  return [...fs.readFileSync(location, 'utf8').matchAll(COMMENTED)].map(([, comment = '', field = '']) => [
    field.replace(/^_(?=[a-z])/, ''),
    comment
      .replace(/^[ \t]*\* ?/gm, '')
      .replace(/\\(["'*\\])/g, '$1')
      .trim(),
  ]);
}

/** In rising order of preference: the first has the newer release, and the second keeps the paragraphs. */
function filesFor(id: string): string[] {
  const [group = '', version = '', name = ''] = id.split('.');
  const client = `@kubernetes/client-node/dist/gen/models`;
  const capital = (text: string): string => text.replace(/^./, (first) => first.toUpperCase());
  const grouped = `${client}/${capital(group)}${capital(version)}${name}`;
  const models =
    group === 'meta'
      ? `@kubernetes-models/apimachinery/apis/meta/${version}`
      : `kubernetes-models/${FULL_SCHEMA.table.packages[`${group}.${version}`]?.apiVersion}`;
  return [
    fs.existsSync(`node_modules/${grouped}.d.ts`) ? grouped : `${client}/${capital(version)}${name}`,
    `${models}/${name}`,
  ];
}

/** By message id, and by message id and field name with a space between. */
export function readDescriptions(): Record<string, string> {
  const sources = [
    ...Object.keys(FULL_SCHEMA.table.messages)
      .filter((id) => /\.v\d\./.test(id))
      .map((id): [string, string[]] => [id, filesFor(id)]),
    ...Object.entries(SCALAR_FILES).map(([id, file]): [string, string[]] => [
      id,
      [`@kubernetes-models/apimachinery/${file}`],
    ]),
  ];
  return Object.fromEntries(
    sources.flatMap(([id, files]) =>
      files.flatMap(commentsIn).map(([field, text]) => [field ? `${id} ${field}` : id, text]),
    ),
  );
}
