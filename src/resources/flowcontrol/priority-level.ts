import type {
  ExemptPriorityLevelConfiguration,
  LimitedPriorityLevelConfiguration,
  PriorityLevelConfiguration,
  QueuingConfiguration,
} from '../../api/generated/flowcontrol-v1.ts';
import { goValue } from '../../api/go-value.ts';
import type { Check } from '../../api/validation/check.ts';
import { deepEqual } from '../../base/json.ts';
import { type Column, defineResource } from '../../registry/resource.ts';
import { ageColumn, nameColumn } from '../columns.ts';
import { flowControlKind } from './common.ts';
import { markSchemasOf } from './dangling.ts';
import { CATCH_ALL_LEVEL } from './mandatory.ts';

const MAX_QUEUES = 10_000_000;
const MAX_HASH_BITS = 60;

function validateQueuing(queuing: QueuingConfiguration, at: Check): void {
  const { queues, handSize } = queuing;
  for (const field of ['queueLengthLimit', 'queues', 'handSize'] as const) {
    if (queuing[field] <= 0) at.field(field).invalid(queuing[field], 'must be positive');
    if (field === 'queues' && queues > MAX_QUEUES)
      at.field(field).invalid(queues, `must not be greater than ${MAX_QUEUES}`);
  }
  const bits = Math.ceil(Math.log2(queues) * handSize);
  if (handSize > queues && handSize > 0)
    at.field('handSize').invalid(handSize, `should not be greater than queues (${queues})`);
  else if (handSize > 0 && bits > MAX_HASH_BITS) {
    at.field('handSize').invalid(
      handSize,
      `required entropy bits of deckSize ${queues} and handSize ${handSize} should not be greater than ${MAX_HASH_BITS}`,
    );
  }
}

function validateShares(
  {
    nominalConcurrencyShares: shares,
    lendablePercent,
  }: ExemptPriorityLevelConfiguration | LimitedPriorityLevelConfiguration,
  at: Check,
): void {
  if (shares && shares < 0) at.field('nominalConcurrencyShares').invalid(shares, 'must be a non-negative integer');
  at.field('lendablePercent').between(lendablePercent, 0, 100);
}

function validateLimited(limited: LimitedPriorityLevelConfiguration, at: Check): void {
  const { borrowingLimitPercent = 0, limitResponse } = limited;
  validateShares(limited, at);
  if (borrowingLimitPercent < 0)
    at.field('borrowingLimitPercent').invalid(borrowingLimitPercent, 'if specified, must be a non-negative integer');
  const { type, queuing } = limitResponse;
  const within = at.field('limitResponse.queuing');
  at.field('limitResponse.type').oneOf(type, ['Queue', 'Reject']);
  if (type === 'Reject' && queuing) within.forbidden('must be nil if limited.limitResponse.type is not Limited');
  if (type === 'Queue' && queuing) validateQueuing(queuing, within);
  else if (type === 'Queue') within.required('must not be empty if limited.limitResponse.type is Limited');
}

function validateSpec({ metadata: { name }, spec }: PriorityLevelConfiguration, at: Check): void {
  const { type, limited, exempt } = spec;
  if ((name === 'exempt') !== (type === 'Exempt'))
    at.field('type').invalid(type, "must be 'Exempt' if and only if `name` is 'exempt'");
  at.field('type').oneOf(type, ['Exempt', 'Limited']);
  if (type === 'Exempt') {
    if (limited) at.field('limited').forbidden('must be nil if the type is not Limited');
    if (exempt) validateShares(exempt, at.field('exempt'));
  } else if (type === 'Limited') {
    if (exempt) at.field('exempt').forbidden('must be nil if the type is Limited');
    if (limited) validateLimited(limited, at.field('limited'));
    else at.field('limited').required('must not be empty when type is Limited');
  }
  const shown = (): unknown => goValue('flowcontrol.v1.PriorityLevelConfigurationSpec', spec);
  if (name === 'exempt' && (type !== 'Exempt' || limited))
    at.invalid(shown(), "spec of 'exempt' except the 'spec.exempt' field must equal the fixed value");
  if (name === 'catch-all' && !deepEqual(spec, CATCH_ALL_LEVEL))
    at.invalid(shown(), "spec of 'catch-all' must equal the fixed value");
}

const queuingColumn = (name: string, field: keyof QueuingConfiguration): Column<PriorityLevelConfiguration> => ({
  name,
  cell: ({ spec }) => spec.limited?.limitResponse.queuing?.[field] ?? '<none>',
});

export const priorityLevels = defineResource<PriorityLevelConfiguration>({
  ...flowControlKind('PriorityLevelConfiguration', validateSpec),
  defaults({ spec: { limited, exempt } }) {
    for (const shares of [limited, exempt]) {
      if (!shares) continue;
      shares.nominalConcurrencyShares ??= shares === limited ? 30 : 0;
      shares.lendablePercent ??= 0;
    }
    const queuing = limited?.limitResponse.queuing;
    if (!queuing) return;
    queuing.handSize ||= 8;
    queuing.queues ||= 64;
    queuing.queueLengthLimit ||= 50;
  },
  afterSave: markSchemasOf,
  afterDelete: markSchemasOf,
  columns: [
    nameColumn,
    { name: 'Type', cell: ({ spec }) => spec.type },
    { name: 'NominalConcurrencyShares', cell: ({ spec }) => spec.limited?.nominalConcurrencyShares ?? '<none>' },
    queuingColumn('Queues', 'queues'),
    queuingColumn('HandSize', 'handSize'),
    queuingColumn('QueueLengthLimit', 'queueLengthLimit'),
    ageColumn,
  ],
});
