import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { BigQuery, type BigQueryOptions } from '@google-cloud/bigquery';
import { type AuthClient, gaxios } from 'google-auth-library';
import { messageOf, SyncError } from '../core/errors.js';
import { sendRequest, MEGABYTE, NoReply, type Reply, type Request } from '../http/request.js';
import { MINUTE_MS, SECOND_MS } from '../core/instants.js';
import type { Network } from '../core/network.js';
import { credentialsError, unavailableError } from './errors.js';

export interface GoogleOptions extends Network {
  /** GOOGLE_APPLICATION_CREDENTIALS */
  keyFile?: string;
  /** CLOUDSDK_CONFIG: where `gcloud auth application-default login` left its file. */
  gcloudFolder?: string;
  /** GOOGLE_CLOUD_QUOTA_PROJECT */
  quotaProject?: string;
}

/** BigQuery cuts a query's result into pages of at most 20 MB. */
const MAX_REPLY_BYTES = 32 * MEGABYTE;

/** Impersonation and workload identity get their tokens through an inner client, which no option reaches. */
interface TokenFetcher {
  transporter: AuthClient['transporter'];
  sourceClient?: TokenFetcher;
  stsCredential?: TokenFetcher;
}

function fetchTokensWith(fetchImplementation: typeof fetch, client?: TokenFetcher): void {
  if (!client) return;
  client.transporter.defaults.fetchImplementation = fetchImplementation;
  // Retries are Temporal's job.
  client.transporter.interceptors.request.add({
    resolved: (request) => Promise.resolve(Object.assign(request, { retry: false, retryConfig: undefined })),
  });
  fetchTokensWith(fetchImplementation, client.sourceClient);
  fetchTokensWith(fetchImplementation, client.stsCredential);
}

function toSyncError(error: unknown): SyncError {
  if (error instanceof SyncError) return error;
  // The error holds the request and its key, so it goes no further.
  if (!(error instanceof gaxios.GaxiosError) || [400, 401, 403, 404].includes(error.status ?? 0))
    return credentialsError(messageOf(error));
  const cause = error.cause instanceof NoReply ? error.cause.message : (error.status ?? error.code ?? 'unknown fault');
  return unavailableError(`No token came from Google (${cause})`);
}

/** Google's own library finds the credentials and renews the token. Its requests take our proxy, deadline and cap. */
export class GoogleCredentials {
  private client?: Promise<AuthClient>;
  private readonly deadlineMs: number;

  constructor(
    private readonly project: string,
    private readonly options: GoogleOptions,
    /** Beyond BigQuery's own. */
    private readonly scopes: string[] = [],
  ) {
    this.deadlineMs = options.deadlineMs ?? MINUTE_MS;
  }

  /** The headers that authorise a request. */
  async headers(): Promise<Record<string, string>> {
    // The library asks a machine's own service account by a way that we cannot reach, and with no deadline.
    let timer: NodeJS.Timeout | undefined;
    const late = new Promise<never>((_, reject) => {
      const problem = `No token came from Google (timed out after ${this.deadlineMs / SECOND_MS} s)`;
      timer = setTimeout(() => reject(unavailableError(problem)), this.deadlineMs);
    });
    try {
      this.client ??= this.load();
      return Object.fromEntries(await Promise.race([this.client.then((client) => client.getRequestHeaders()), late]));
    } catch (error) {
      this.forget();
      throw toSyncError(error);
    } finally {
      clearTimeout(timer);
    }
  }

  /** The next request reads the key file again, and gets a new token. */
  forget(): void {
    this.client = undefined;
  }

  private async load(): Promise<AuthClient> {
    const { keyFile, gcloudFolder, quotaProject } = this.options;
    const login = gcloudFolder && join(gcloudFolder, 'application_default_credentials.json');
    const file = keyFile ?? (login && existsSync(login) ? login : undefined);
    const credentials = file ? (JSON.parse(await readFile(file, 'utf8')) as BigQueryOptions['credentials']) : undefined;
    const client = await new BigQuery({
      projectId: this.project,
      scopes: this.scopes,
      // eslint-disable-next-line @typescript-eslint/no-deprecated -- deprecated for strangers' files, and this is the operator's own
      credentials,
    }).authClient.getClient();
    if (quotaProject) client.quotaProjectId = quotaProject;
    fetchTokensWith(this.fetch, client as unknown as TokenFetcher);
    return client;
  }

  private readonly fetch: typeof fetch = async (address, { method, headers, body } = {}) => {
    const asked = new globalThis.Request(address, { method, headers, body });
    const request = {
      method: asked.method as Request['method'],
      headers: Object.fromEntries(asked.headers),
      body: body ? await asked.text() : undefined,
    };
    const limits = { proxy: this.options.proxy, deadlineMs: this.deadlineMs, maxBytes: MEGABYTE };
    const reply = await sendRequest(new URL(asked.url), request, limits);
    const type = reply.headers['content-type'] ?? 'text/plain';
    return new Response(reply.body.toString(), { status: reply.status, headers: { 'content-type': type } });
  };
}

/** One request to an API of Google. After a 401 it is sent once more, so its body must not be a stream. */
export async function sendToGoogle(
  url: URL,
  request: Request,
  { proxy, deadlineMs = 2 * MINUTE_MS }: Network,
  credentials?: GoogleCredentials,
): Promise<Reply> {
  for (let isRepeat = false; ; isRepeat = true) {
    const headers = { ...request.headers, ...(await credentials?.headers()) };
    const reply = await sendRequest(url, { ...request, headers }, { proxy, deadlineMs, maxBytes: MAX_REPLY_BYTES });
    if (reply.status !== 401 || !credentials || isRepeat) return reply;
    credentials.forget();
  }
}
