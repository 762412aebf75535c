import fs from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { chromium } from 'playwright-core';
import { onTestFinished } from 'vitest';
import { isLinux, testIf } from './systems.ts';

const executablePath = process.env.PATH.split(path.delimiter)
  .map((folder) => path.join(folder, 'chromium'))
  .find(fs.existsSync);

// `.ci/run` installs the browser, so on Linux a CI never skips it.
export const browserTest = testIf(executablePath ?? (isLinux && process.env.CI), 'it needs chromium on the PATH');

/** Opens a file. `requests` are all that the page makes. */
export async function openPage(file, viewport = { width: 1100, height: 760 }) {
  const browser = await chromium.launch({ executablePath, args: ['--disable-quic'] });
  onTestFinished(() => browser.close());
  const page = await browser.newPage({ viewport });
  const requests = [];
  page.on('request', (request) => requests.push(request.url()));
  await page.goto(pathToFileURL(file).href);
  return { page, requests };
}

export async function keepScreenshot(page, name) {
  if (process.env.CORACLE_SCREENSHOTS)
    await page.screenshot({ path: `${process.env.CORACLE_SCREENSHOTS}/${name}.png` });
}
