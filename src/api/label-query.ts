import { aggregate } from './go-format.ts';
import type { Requirement } from './label-selector.ts';
import { badRequest } from './status.ts';
import { Check } from './validation/check.ts';
import { labelValue, qualifiedName } from './validation/formats.ts';

const TOKEN = /!=|==|[!=(),<>]|[^ \t\r\n!=(),<>]+/g;
const OPERATORS = new Map([
  ['in', 'In'],
  ['notin', 'NotIn'],
  ['=', '='],
  ['==', '='],
  ['!=', 'NotIn'],
  ['>', 'Gt'],
  ['<', 'Lt'],
]);

const isWord = (token: string): boolean => /^[^!=(),<>]/.test(token);

function refuse(why: string): never {
  throw badRequest(`unable to parse requirement: ${why}`);
}

function validate({ key, operator, values = [] }: Requirement): void {
  const at = new Check();
  if (qualifiedName(key).length) at.invalid(key, qualifiedName(key).join('; '));
  const [bound = ''] = values;
  if (
    (operator === 'Gt' || operator === 'Lt') &&
    !(/^[-+]?\d{1,19}$/.test(bound) && BigInt.asIntN(64, BigInt(bound)) === BigInt(bound))
  ) {
    at.field('values').item(0).invalid(bound, "for 'Gt', 'Lt' operators, the value must be an integer");
  }
  at.field('values').each(values, (value, item) => {
    if (labelValue(value).length) item.item(key).invalid(value, labelValue(value).join('; '));
  });
  if (at.causes.length) refuse(aggregate(at.causes.map(({ field, message }) => `${field}: ${message}`)));
}

/** Parses a `labelSelector` parameter. Throws BadRequest. */
export function parseLabelQuery(text: string): Requirement[] {
  const tokens = text.match(TOKEN) ?? [];
  let next = 0;
  const peek = (): string => tokens[next] ?? '';
  const take = (): string => tokens[next++] ?? '';
  const atTermEnd = (): boolean => peek() === '' || peek() === ',';

  const valueSet = (): string[] => {
    if (peek() !== '(') refuse(`found '${peek()}' expected: '('`);
    const values = new Set<string>();
    for (let separator = take(); separator !== ')'; separator = take()) {
      if (!isWord(peek()) && peek() !== ',' && peek() !== ')') {
        refuse(`found '${peek()}', expected: ${separator === '(' ? "',', ')' or identifier" : "',', or identifier"}`);
      }
      values.add(isWord(peek()) ? take() : '');
      if (peek() !== ',' && peek() !== ')') refuse(`found '${peek()}', expected: ',' or ')'`);
    }
    return [...values].sort();
  };

  const requirement = (): Requirement => {
    const negated = peek() === '!' && Boolean(take());
    if (!isWord(peek())) refuse(`found '${peek()}', expected: identifier`);
    const key = take();
    validate({ key, operator: 'Exists' });
    if (negated || atTermEnd()) return { key, operator: negated ? 'DoesNotExist' : 'Exists' };
    const symbol = take();
    const operator = OPERATORS.get(symbol) ?? refuse(`found '${symbol}', expected: in, notin, =, ==, !=, gt, lt`);
    if (isWord(symbol)) return { key, operator, values: valueSet() };
    if (!atTermEnd() && !isWord(peek())) refuse(`found '${peek()}', expected: identifier`);
    return { key, operator, values: [atTermEnd() ? '' : take()] };
  };

  const requirements: Requirement[] = [];
  if (peek() && peek() !== '!' && !isWord(peek()))
    throw badRequest(`found '${peek()}', expected: !, identifier, or 'end of string'`);
  while (peek()) {
    const term = requirement();
    validate(term);
    requirements.push(term);
    if (!atTermEnd()) throw badRequest(`found '${peek()}', expected: ',' or 'end of string'`);
    if (take() && peek() !== '!' && !isWord(peek()))
      throw badRequest(`found '${peek()}', expected: identifier after ','`);
  }
  return requirements;
}
