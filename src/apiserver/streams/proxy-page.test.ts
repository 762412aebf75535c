import { expect, test } from 'vitest';
import { rewritePage } from './proxy-page.ts';

const rewritten = (page) => [...rewritePage(page, { prefix: '/p', front: 'front', back: 'back:80' })].join('');

test.each([
  ['<A HREF=/a><img alt="/a" src=\'/b?c&amp;d\'/>', '<A HREF=/p/a><img alt="/a" src=\'/p/b?c&amp;d\'/>'],
  ['<a href="http://back:80/a" href><a href="">', '<a href="/p/a" href><a href="">'],
  ['<script src="/a">"<a href="/a">"</script>', '<script src="/p/a">"<a href="/a">"</script>'],
  ['<noscript><img src="/a"></noscript><img src="/a">', '<noscript><img src="/a"></noscript><img src="/p/a">'],
  ['<!-- <a href="/a"> --><div href="/a">', '<!-- <a href="/a"> --><div href="/a">'],
])('rewrites only the links of %s', (page, expected) => expect(rewritten(page)).toBe(expected));

test('finds the links that straddle the pieces of a long page', () => {
  expect(rewritten('<a href="/abc">'.repeat(70_000))).toBe('<a href="/p/abc">'.repeat(70_000));
});
