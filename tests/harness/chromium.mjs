// Drives Chromium for chromium.py: each line on stdin is [verb, ...arguments], and gets one line in answer.
import { createInterface } from 'node:readline';
import { chromium } from 'playwright-core';

const [executablePath, timeout] = process.argv.slice(2);
const browser = await chromium.launch({
  executablePath,
  args: ['--disable-gpu', '--disable-quic', '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'],
});

let page;
let faults;
const requests = new Set(); // those that await their answer

// While a dialog is open, it is all that a user can reach.
const reachable = async () =>
  (await page.locator('dialog[open]').count()) ? page.locator('dialog[open]') : page;
const labelled = async (label) =>
  (await reachable()).getByLabel(label).and(page.locator('input, select, textarea'));
const visible = (text) => page.getByText(text).filter({ visible: true }).first();

function watch(origin) {
  page.on('pageerror', (error) => faults.push(`uncaught: ${error.stack}`));
  page.on('dialog', (dialog) => faults.push(`a script opened a dialog: ${dialog.message()}`));
  page.on(
    'request',
    (request) => request.url().startsWith(origin) || faults.push(`asked for ${request.url()}`),
  );
  page.on('request', (request) => request.url().includes('/v1/stream') || requests.add(request));
  for (const end of ['requestfinished', 'requestfailed']) page.on(end, (request) => requests.delete(request));
  page.on('console', (message) => {
    // Chromium logs violations of the policy here. It also logs what tests bring about on purpose.
    const text = message.text();
    const refusedByApi =
      text.startsWith('Failed to load resource') && message.location().url.includes('/v1/');
    const serverStopped = text.endsWith('ERR_CONNECTION_REFUSED');
    if (message.type() === 'error' && !refusedByApi && !serverStopped) faults.push(text);
  });
}

async function openTab(context, url) {
  page = await context.newPage();
  watch(new URL(url).origin);
  await page.goto(url);
}

const verbs = {
  async open(url, { ownClock, ...options }) {
    const context = await browser.newContext(options);
    context.setDefaultTimeout(Number(timeout));
    if (ownClock) await context.clock.install();
    faults = [];
    requests.clear();
    await openTab(context, url);
  },
  openTab: (url) => openTab(page.context(), url),
  showTab(index) {
    page = page.context().pages()[index];
  },
  async close() {
    await page.context().close();
    return faults;
  },
  async click(name, inRowWith) {
    let scope = await reachable();
    if (inRowWith) scope = scope.locator('tr, li').filter({ hasText: inRowWith });
    const named = (role) => scope.getByRole(role, { name, exact: true });
    await named('button').or(named('link')).first().click();
  },
  async reload() {
    await page.reload();
  },
  back: () => page.evaluate('history.back()'),
  fill: async (label, text) => (await labelled(label)).fill(text),
  check: async (label) => (await labelled(label)).check(),
  choose: async (label, words) => (await labelled(label)).selectOption({ label: words }),
  upload: async (label, path) => (await labelled(label)).setInputFiles(path),
  press: (key) => page.keyboard.press(key),
  type: (text) => page.keyboard.type(text),
  see: (text) => visible(text).waitFor(),
  texts: (selector) => page.locator(selector).allTextContents(),
  evaluate: (expression) => page.evaluate(expression),
  hurry: (seconds) => page.clock.fastForward(seconds * 1000), // the page must be opened with ownClock
  idle: () => requests.size === 0,
  drain: () => faults.splice(0),
  async screenshot(path, fullPage) {
    await page.screenshot({ path, fullPage });
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  const [verb, ...values] = JSON.parse(line);
  try {
    console.log(JSON.stringify({ result: (await verbs[verb](...values)) ?? null }));
  } catch (error) {
    const shown = await page?.innerText('body').catch(() => '');
    console.log(JSON.stringify({ error: `${error.message}\nfaults: ${faults}\nthe page shows:\n${shown}` }));
  }
}
await browser.close();
