import { expect, test } from 'vitest';
import { AddressPool } from '../address-pool.ts';
import { simulatedImage } from './machine.ts';

test.each([
  ['nginx', 'docker.io/library/nginx:latest'],
  ['team/app:1', 'docker.io/team/app:1'],
  ['localhost:5000/app', 'localhost:5000/app:latest'],
  ['quay.io/a/b@sha256:00', 'quay.io/a/b@sha256:00'],
])('the full name of %s', (reference, name) => {
  expect(simulatedImage(reference).name).toBe(name);
});

test('addresses rotate, skip those in use and run out', () => {
  const pool = new AddressPool('10.0.0.8/29');
  pool.reserve('10.0.0.11');
  pool.release(pool.take());
  expect([pool.take(), pool.take(), pool.take(), pool.take()]).toEqual([
    '10.0.0.12',
    '10.0.0.13',
    '10.0.0.14',
    '10.0.0.10',
  ]);
  expect(() => pool.take()).toThrow('no IP addresses available');
});
