import { randomBytes } from 'node:crypto';
import { createReadStream, createWriteStream, mkdtempSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pipeline as connect } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { createGunzip, createGzip } from 'node:zlib';
import type { LoggedRequest } from '../faults.js';
import { type Reply, serve, type Emulator } from '../http-server.js';

const chunkSize = 256 * 1024;

/** Shopify's file storage, on an origin of its own. Files wait on disk, compressed, so that memory stays flat. */
export class ExportFiles {
  readonly #files = new Map<string, { path: string; bytes: number }>();
  #folder: string | undefined;
  #server!: Emulator;

  static async start(): Promise<ExportFiles> {
    const files = new ExportFiles();
    files.#server = await serve({ handle: (request) => Promise.resolve(files.#answer(request)) });
    return files;
  }

  get server(): Emulator {
    return this.#server;
  }

  /** Gives the file's signed address. */
  async write(chunks: AsyncIterable<string>): Promise<string> {
    this.#folder ??= mkdtempSync(join(tmpdir(), 'shopify-bq-exports-'));
    const signature = randomBytes(16).toString('hex');
    const file = { path: join(this.#folder, signature), bytes: 0 };
    async function* measured(): AsyncGenerator<Buffer> {
      for await (const text of chunks) {
        const chunk = Buffer.from(text);
        file.bytes += chunk.length;
        yield chunk;
      }
    }
    await pipeline(measured, createGzip({ level: 1, chunkSize }), createWriteStream(file.path));
    this.#files.set(signature, file);
    return `${this.#server.url}/bulk-operation-outputs/export.jsonl?Signature=${signature}`;
  }

  /** Makes an address lapse, as each does after seven days. */
  expire(url: string): void {
    this.#files.delete(new URL(url).searchParams.get('Signature') ?? '');
  }

  async stop(): Promise<void> {
    await this.#server.stop();
    if (this.#folder) await rm(this.#folder, { recursive: true, force: true, maxRetries: 3 });
  }

  #answer({ query }: LoggedRequest): Reply {
    const file = this.#files.get(query.Signature ?? '');
    if (!file) return { status: 400, body: '<?xml version="1.0"?><Error><Code>ExpiredToken</Code></Error>' };
    // Not compose(), which on Node 24 throws an uncaught error if the reader stops early.
    const content = connect(createReadStream(file.path), createGunzip({ chunkSize }), () => undefined);
    return { status: 200, file: { content, bytes: file.bytes }, headers: { 'Content-Type': 'application/jsonl' } };
  }
}
