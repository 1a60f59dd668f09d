import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { Faults, type LoggedRequest } from './faults.js';

export interface Reply {
  status: number;
  /** A string is sent as it is, anything else as JSON. */
  body?: unknown;
  /** In place of `body`, for what is too large to hold. */
  file?: { content: Readable; bytes: number };
  headers?: Record<string, string>;
}

export interface Service {
  handle(request: LoggedRequest, body: Buffer): Promise<Reply>;
  /** Adds to the log entry before faults see it. */
  annotate?(request: LoggedRequest, body: Buffer): void;
  /** Headers for every reply, canned ones included. */
  commonHeaders?(): Record<string, string>;
}

export interface Emulator {
  url: string;
  requests: LoggedRequest[];
  faults: Faults;
  stop: () => Promise<void>;
}

export async function serve(service: Service): Promise<Emulator> {
  const requests: LoggedRequest[] = [];
  const faults = new Faults();

  async function answer(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const chunks: Buffer[] = [];
    for await (const chunk of incoming) chunks.push(chunk as Buffer);
    const body = Buffer.concat(chunks);
    const request = toLogEntry(incoming);
    service.annotate?.(request, body);
    requests.push(request);

    const effect = await faults.trigger(request);
    if (effect === 'hang') return;
    const override = typeof effect === 'object' ? effect : undefined;
    const reply: Reply = override && 'status' in override ? override : await service.handle(request, body);
    request.status = reply.status;
    if (effect === 'drop') {
      response.destroy();
      return;
    }

    const text = typeof reply.body === 'string' ? reply.body : JSON.stringify(reply.body ?? {});
    const bytes = Buffer.from(text);
    response.statusCode = reply.status;
    response.setHeader('Content-Type', text.startsWith('<') ? 'text/html' : 'application/json; charset=utf-8');
    response.setHeader('Content-Length', reply.file?.bytes ?? bytes.length);
    for (const headers of [service.commonHeaders?.(), reply.headers, override?.headers]) {
      for (const [name, value] of Object.entries(headers ?? {})) response.setHeader(name, value);
    }
    if (reply.file) await sendFile(reply.file, response, effect === 'cut-off');
    else if (effect === 'cut-off') response.write(bytes.subarray(0, bytes.length >> 1), () => response.destroy());
    else response.end(bytes);
  }

  const server = createServer((incoming, response) => {
    answer(incoming, response).catch((error: unknown) => {
      if (response.headersSent) response.destroy();
      else response.writeHead(500, { 'Content-Type': 'text/plain' }).end(`The sandbox failed: ${String(error)}`);
    });
  });
  // Closing idle connections races with clients that reuse them, which would be a fault that nobody asked for.
  server.keepAliveTimeout = 0;
  await once(server.listen(0, '127.0.0.1'), 'listening');

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests,
    faults,
    stop: async () => {
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closed;
    },
  };
}

async function sendFile(
  { content, bytes }: NonNullable<Reply['file']>,
  response: ServerResponse,
  cutOff: boolean,
): Promise<void> {
  if (!cutOff) return pipeline(content, response);
  const [first] = (await content.take(1).toArray()) as Buffer[];
  response.write(first?.subarray(0, bytes >> 1) ?? '', () => response.destroy());
}

function toLogEntry({ method = 'GET', url = '/', headers }: IncomingMessage): LoggedRequest {
  const { pathname, searchParams } = new URL(url, 'http://127.0.0.1');
  return { method, path: pathname, query: Object.fromEntries(searchParams), status: 0, headers };
}
