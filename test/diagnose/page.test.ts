import { expect } from 'vitest';
import { COMMAND } from '../../tools/launch.ts';
import { browserTest, openPage } from '../harness/browser.ts';
import { folderOf } from '../harness/diagnosis.ts';
import { succeed } from '../harness/programs.ts';
import { asKubectl, exited, pods, podWith, stalledLog } from './samples.ts';

async function pageOf(files) {
  const folder = folderOf(files);
  await succeed(process.execPath, [COMMAND, 'diagnose', ...Object.keys(files), '--html', 'page.html'], { cwd: folder });
  return openPage(`${folder}/page.html`);
}

browserTest('the page has a timeline, two themes, and evidence within reach of the keyboard', async () => {
  const { page, requests } = await pageOf({ 'apiserver.log': stalledLog, 'pods.yaml': asKubectl(pods) });
  const timeline = await page.locator('svg').first().textContent();
  for (const lane of ['Slow requests', 'Lease shop/checkout-operator', 'Pod shop/checkout-operator'])
    expect(timeline).toContain(lane);

  const colours = new Set();
  for (const colorScheme of ['dark', 'light']) {
    await page.emulateMedia({ colorScheme });
    colours.add(await page.evaluate('getComputedStyle(document.body).backgroundColor'));
    if (process.env.CORACLE_SCREENSHOTS)
      await page.screenshot({ path: `${process.env.CORACLE_SCREENSHOTS}/diagnosis-${colorScheme}.png` });
  }
  expect(colours.size).toBe(2);

  const evidence = page.locator('#F1 pre').first();
  expect(await evidence.isVisible()).toBe(false);
  for (const key of ['Tab', 'Enter', 'Tab', 'Enter']) await page.keyboard.press(key);
  expect([await evidence.isVisible(), requests.length]).toEqual([true, 1]);

  await page.setViewportSize({ width: 375, height: 700 });
  expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(375);
});

browserTest('text from logs stays text', async () => {
  const markup = '</pre></title></svg><img src=x><script>document.title=1</script>"\'';
  const { page } = await pageOf({ pods: asKubectl([podWith(markup, { state: exited(128, 'StartError', markup) })]) });
  expect(await page.locator('img, script').count()).toBe(0);
  expect(await page.locator('#F1 dl').textContent()).toContain(markup);
});
