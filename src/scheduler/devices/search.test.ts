import { expect, test } from 'vitest';
import { dice } from '../../../test/harness/dice.ts';
import { Search } from './search.ts';

/** Every order of every device, with no pruning. Gives the first solution. */
function exhaustive(requests, offers, isAllocated, chosen = []) {
  const [request, ...rest] = requests;
  if (!request) return chosen;
  for (const alternative of request) {
    const { claim, count, adminAccess, selection } = alternative;
    const fits = (offer, sofar) =>
      selection.verdictOf(offer.slice, offer.index) &&
      (adminAccess || !isAllocated(offer.id)) &&
      sofar.every((other) => {
        const isSameClaim = other.alternative.claim === claim;
        if (other.offer === offer) return adminAccess && !isSameClaim;
        return !isSameClaim || !claim.spec.devices.constraints || other.offer.numa === offer.numa;
      });
    const take = (left, sofar) => {
      if (left === 0) return exhaustive(rest, offers, isAllocated, sofar);
      for (const offer of offers) {
        const found = fits(offer, sofar) && take(left - 1, [...sofar, { alternative, offer }]);
        if (found) return found;
      }
    };
    const found = take(count, chosen);
    if (found) return found;
  }
}

const shown = (choices) => choices?.map(({ alternative, offer }) => `${alternative.name}=${offer.id}`);

test('pruning changes no answer', () => {
  let solved = 0;
  for (let seed = 1; seed <= 500; seed++) {
    const pick = dice(seed * 7919);
    const below = (limit) => pick(...Array(limit).keys());
    const times = (least, most, make) =>
      Array.from({ length: least + below(most - least + 1) }, (_, index) => make(index));
    const offers = times(3, 6, (index) => {
      const numa = below(2);
      const device = { attributes: { numa: { int: numa } } };
      return { id: `${index}`, index, numa, device, pool: {}, slice: { spec: { driver: 'd' } }, taken: below(6) === 0 };
    });
    const claims = [undefined, [{ matchAttribute: 'd/numa' }]].map((constraints) => ({
      spec: { devices: { constraints } },
    }));
    const requests = times(1, 3, (request) => {
      const claim = claims[below(2)];
      return times(1, 2, (index) => {
        const verdicts = offers.map(() => below(4) > 0);
        const selection = { verdictOf: (_, at) => verdicts[at] };
        return { claim, name: `${request}/${index}`, selection, count: 1 + below(2), adminAccess: below(4) === 0 };
      });
    });
    const isAllocated = (id) => offers[id].taken;
    const found = new Search(requests, { offers, pools: [] }, isAllocated, { looks: Infinity }).run();
    expect(shown(found), `seed ${seed}`).toEqual(shown(exhaustive(requests, offers, isAllocated)));
    if (found) solved++;
  }
  expect(solved).toBeGreaterThan(100);
  expect(solved).toBeLessThan(450);
});
