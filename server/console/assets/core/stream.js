// Follows /v1/stream. EventSource cannot send a token, so the events are read from a fetch.
import { request, watchdog } from './api.js';
import { pause } from './clock.js';

const FIRST_RETRY_MS = 500;
const LAST_RETRY_MS = 10_000;

function parseEvent(block) {
  const event = {};
  for (const line of block.split('\n')) {
    const [, field, value] = line.match(/^(\w+): ?(.*)$/s) ?? [];
    if (field) event[field] = value;
  }
  return event;
}

/** Gives those that have come together as one array. */
async function* readEvents(response, onBytes) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = '';
  for (;;) {
    const { done, value } = await reader.read();
    if (done) return;
    onBytes();
    const blocks = (unfinished + value).split('\n\n');
    unfinished = blocks.pop();
    yield blocks.map(parseEvent);
  }
}

/**
 * Awaits `onEvents` with the events after the cursor `after` until `signal` aborts. It resumes where it was
 * when the connection breaks or falls silent, or `onEvents` fails. Rejects if the server refuses a request.
 */
export async function followEvents({ filters, after, signal, onEvents, onConnected }) {
  let retry = FIRST_RETRY_MS;
  while (!signal.aborted) {
    try {
      const alive = watchdog(signal);
      const response = await request('GET', 'stream', { query: { ...filters, after }, signal: alive.signal });
      onConnected(true);
      for await (const events of readEvents(response, alive.reset)) {
        await onEvents(
          events.filter(({ data, event }) => data && !event).map(({ data }) => JSON.parse(data)),
        );
        after = events.findLast(({ id }) => id)?.id ?? after;
        retry = FIRST_RETRY_MS;
      }
    } catch (error) {
      if (error.status >= 400 && error.status < 500) throw error;
    }
    if (signal.aborted) return;
    onConnected(false);
    await pause(retry, signal);
    retry = Math.min(retry * 2, LAST_RETRY_MS);
  }
}
