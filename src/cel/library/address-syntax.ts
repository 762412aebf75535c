import { quote } from '../../api/go-format.ts';

const near = (message: string, rest: string): string => (rest ? `${message} (at ${quote(rest)})` : message);

function v4Problem(text: string): string | undefined {
  let fields = 0;
  for (let at = 0; ; at++) {
    const [digits = ''] = /^\d*/.exec(text.slice(at)) ?? [];
    if (/^0./.test(digits)) return 'IPv4 field has octet with leading zero';
    if (Number(digits) > 255) return 'IPv4 field has value >255';
    at += digits.length;
    fields++;
    if (at === text.length) return fields < 4 ? 'IPv4 address too short' : undefined;
    if (text[at] !== '.') return near('unexpected character', text.slice(at));
    if (!digits || at === text.length - 1) return near('IPv4 field must have at least one digit', text.slice(at));
    if (fields === 4) return 'IPv4 address too long';
  }
}

function v6Problem(text: string): string | undefined {
  if (text.indexOf('%') === text.length - 1) return 'zone must be a non-empty string';
  let [rest = ''] = text.split('%', 1);
  let elided = rest.startsWith('::');
  if (elided) rest = rest.slice(2);
  let groups = 0;
  while (groups < 8 && (rest || !elided)) {
    const [digits = ''] = /^[\da-f]*/i.exec(rest) ?? [];
    if (digits.length > 4) return near('each group must have 4 or less digits', rest);
    if (!digits) return near('each colon-separated field must have at least one digit', rest);
    if (rest[digits.length] === '.') {
      if (!elided && groups !== 6)
        return near('embedded IPv4 address must replace the final 2 fields of the address', rest);
      const problem =
        groups > 6
          ? near('too many hex fields to fit an embedded IPv4 at the end of the address', rest)
          : v4Problem(rest);
      if (problem) return problem;
      groups = groups + 2;
      rest = '';
      break;
    }
    groups++;
    rest = rest.slice(digits.length);
    if (!rest) break;
    if (rest[0] !== ':') return near('unexpected character, want colon', rest);
    if (rest === ':') return near('colon must be followed by more characters', rest);
    if (rest[1] === ':' && elided) return near('multiple :: in address', rest.slice(1));
    elided ||= rest[1] === ':';
    rest = rest.replace(/^::?/, '');
  }
  if (rest) return near('trailing garbage after address', rest);
  if (groups < 8) return elided ? undefined : 'address string too short';
  return elided ? 'the :: must expand to at least one field of zeros' : undefined;
}

/** Why the text is not an address in the strict syntax, in upstream's words. */
export function addressProblem(text: string): string | undefined {
  const [mark] = /[.:%]/.exec(text) ?? [];
  let problem: string | undefined = mark ? 'missing IPv6 address' : 'unable to parse IP';
  if (mark === '.') problem = v4Problem(text);
  if (mark === ':') problem = v6Problem(text);
  return problem && `ParseAddr(${quote(text)}): ${problem}`;
}
