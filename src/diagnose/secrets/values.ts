// The secret values in an object. It is read as it was written, since a Secret that is not valid is no less secret.
import { isObject, type JsonObject } from '../../base/json.ts';
import { URL_PASSWORD } from './credentials.ts';

const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';
const SECRET_VARIABLE = /(?:pass(?:word|wd|phrase)|(?:^|_)pass|_pwd?|token|(?:api|access|secret|private)_?key)$/i;
/** These often hold the name of a Secret, a label or a file instead. */
const DOUBTFUL_VARIABLE = /(?:^|_)(?:key|secret|credentials?|auth|salt)$/i;
const NAME_OR_PATH = /^(?!.*[a-z\d]{20})[-a-z\d./]*$/;
const MAX_DEPTH = 32;

const scalarsOf = (map: unknown): string[] =>
  Object.values(isObject(map) ? map : {}).flatMap((value) =>
    ['string', 'number', 'bigint'].includes(typeof value) ? String(value) : [],
  );

function parsed(json: unknown): unknown {
  try {
    return JSON.parse(String(json));
  } catch {
    return undefined;
  }
}

function valuesOf({ data, stringData, type }: JsonObject): string[] {
  const isToken = type === 'kubernetes.io/service-account-token' && isObject(data);
  // To hide a token's namespace would be to hide that of every pod beside it.
  const encoded = scalarsOf(isToken ? { ...data, namespace: null } : data);
  return [...encoded, ...encoded.map((value) => Buffer.from(value, 'base64').toString()), ...scalarsOf(stringData)];
}

function secretsOfVariable(name: string, value: string): string[] {
  if (/^(?:true|false)$/i.test(value)) return [];
  if (SECRET_VARIABLE.test(name) || (DOUBTFUL_VARIABLE.test(name) && !NAME_OR_PATH.test(value.slice(0, 253))))
    return [value];
  return [...value.matchAll(URL_PASSWORD)].map(([, password = '']) => password);
}

/** Those of Secrets at any depth, as in a List or a watch's event, and of variables that are named as passwords are. */
export function secretsIn(root: unknown): string[] {
  const found: string[] = [];
  function visit(value: unknown, isSecret: boolean, depth: number): void {
    if (typeof value !== 'object' || value === null || depth > MAX_DEPTH) return;
    if (!isObject(value)) return void (value as unknown[]).forEach?.((item) => void visit(item, isSecret, depth + 1));
    if (isSecret || value.kind === 'Secret') for (const each of valuesOf(value)) found.push(each);
    if (typeof value.value === 'string' && typeof value.name === 'string')
      for (const each of secretsOfVariable(value.name, value.value)) found.push(each);
    for (const key in value) {
      const inner = key === LAST_APPLIED ? parsed(value[key]) : value[key];
      visit(inner, key === 'items' && value.kind === 'SecretList', depth + 1);
    }
  }
  visit(root, false, 0);
  return found;
}

const DATA_FIELD = /"(data|stringData)":\s*\{((?:\s*"[^"]*":\s*"(?:[^"\\]|\\.){0,65536}",?){1,1000})/g;

/** Those of a Secret in JSON that cannot be parsed whole, such as a log's line or a dump that was cut short. */
export function secretsInText(text: string): string[] {
  if (!/"kind":\s*"Secret/.test(text)) return [];
  return [...text.matchAll(DATA_FIELD)].flatMap(([, field = '', entries = '']) =>
    valuesOf({ [field]: parsed(`{${entries.replace(/,$/, '')}}`) }),
  );
}
