import { badRequest } from './status.ts';

export interface FieldTerm {
  field: string;
  value: string;
  equal: boolean;
}

function unescaped(value: string): string {
  return value.replace(/\\.?|[,=]/gsu, (match) => {
    if (match.length === 1 && match !== '\\') {
      throw badRequest(`invalid field selector: unescaped character in value: ${match.charCodeAt(0)}`);
    }
    if (!/^\\[\\,=]$/.test(match)) throw badRequest(`invalid field selector: invalid escape sequence: ${match}`);
    return match.slice(1);
  });
}

/** Parses a `fieldSelector` parameter. Throws BadRequest. */
export function parseFieldQuery(text: string): FieldTerm[] {
  return [...(text.match(/(?:\\.?|[^,\\])+/gs) ?? [])].sort().map((term) => {
    const operator = /!=|==|=/.exec(term);
    if (!operator) throw badRequest(`invalid selector: '${text}'; can't understand '${term}'`);
    const value = unescaped(term.slice(operator.index + operator[0].length));
    return { field: term.slice(0, operator.index), value, equal: operator[0] !== '!=' };
  });
}
