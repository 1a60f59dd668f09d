import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import type { RequestListener } from 'node:http';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { gzipSync } from 'node:zlib';
import selfsigned from 'selfsigned';
import { z } from 'zod';
import { BigQueryClient } from '../src/bigquery/client.js';
import { GoogleCredentials } from '../src/bigquery/credentials.js';
import { statusError } from '../src/bigquery/errors.js';
import { configOf } from '../src/commands/options.js';
import { loadConfig } from '../src/config/index.js';
import { sendRequest, openReply } from '../src/http/request.js';
import { type Network, proxyFor } from '../src/core/network.js';
import { postAlert } from '../src/monitoring/alerts.js';
import { GraphqlClient } from '../src/shopify/graphql-client.js';
import { Session } from '../src/shopify/session.js';
import type { Credentials } from '../src/shopify/tokens.js';
import { afterTest } from './support/cleanup.js';
import { scratchFolder, spawnNode } from './support/processes.js';
import { listen, pourForEver, startProxy } from './support/servers.js';

const SETTINGS = { SHOPIFY_SHOP: 'acme', SHOPIFY_ACCESS_TOKEN: 'shpat_1', BIGQUERY_PROJECT: 'acme-data' };
const { signal } = new AbortController();

function saved(name: string, content: string) {
  const path = join(scratchFolder(), name);
  writeFileSync(path, content);
  return path;
}

/** Workload identity is the kind of Google credential whose token service can be on loopback. */
const identityAt = (origin: string) => ({
  type: 'external_account',
  audience: 'tests',
  subject_token_type: 'urn:ietf:params:oauth:token-type:jwt',
  token_url: `${origin}/token`,
  credential_source: { file: saved('subject', 'subject') },
});
const keyFileAt = (origin: string) => saved('key.json', JSON.stringify(identityAt(origin)));

function askShopify(origin: string, network: Network = {}, credentials: Credentials = { accessToken: 'shpat_1' }) {
  const options = { ...loadConfig(SETTINGS).shopify, origin, credentials, ...network };
  return new GraphqlClient(new Session(options, () => {})).query('{ shop { id } }', {}, { signal });
}

const CALLS: Record<string, (origin: string, network: Network) => Promise<unknown>> = {
  Shopify: askShopify,
  "Shopify's token": (origin, network) => askShopify(origin, network, { clientId: 'id', clientSecret: 'hidden' }),
  BigQuery: (origin, network) => new BigQueryClient(origin, 'p', network).request({ path: '', shape: z.any(), signal }),
  "Google's token": (origin, network) =>
    new GoogleCredentials('p', { ...network, keyFile: keyFileAt(origin) }).headers(),
  'an alert': (origin, network) => postAlert(`${origin}/hidden`, 'Text', network, signal),
};

const json =
  (body: unknown, headers = {}): RequestListener =>
  (_, response) =>
    response.writeHead(200, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body));

for (const [name, call] of Object.entries(CALLS)) {
  describe(`A request for ${name}`, () => {
    const failsWith = (message: RegExp, origin: string, network: Network = {}) =>
      assert.rejects(call(origin, network), (error: Error & { retryable: boolean }) => {
        assert.match(error.message, message);
        assert.doesNotMatch(error.message, /hidden/);
        return error.retryable;
      });

    it('meets its deadline at a silent server, a dripping one and a silent proxy, though garbage is collected', async () => {
      setFlagsFromString('--expose-gc');
      const collection = setTimeout(runInNewContext('gc'), 100);
      afterTest(() => clearTimeout(collection));
      const silent = await listen(() => {});
      const dripping = await listen((_, response) => {
        const drip = setInterval(() => response.write(' '), 20);
        response.on('close', () => clearInterval(drip));
      });
      const proxy = { url: (await startProxy('hang')).url, except: [] };
      await Promise.all([
        failsWith(/timed out after 0.3 s/, silent.url, { deadlineMs: 300 }),
        failsWith(/timed out after 0.3 s/, dripping.url, { deadlineMs: 300 }),
        failsWith(/timed out after 0.3 s/, `https://${silent.host}`, { deadlineMs: 300, proxy }),
      ]);
    });

    it('stops reading an endless reply, or a small one that inflates past the size limit', async () => {
      const endless = await listen((_, response) => pourForEver(response));
      await failsWith(/over the limit of \d+ MB/, endless.url);
      const bomb = gzipSync(Buffer.alloc(33_000_000, ' '), { level: 1 });
      const inflating = await listen((_, response) =>
        response.writeHead(200, { 'content-encoding': 'gzip' }).end(bomb),
      );
      await failsWith(/over the limit of \d+ MB/, inflating.url);
    });

    it('goes through HTTPS_PROXY unless NO_PROXY names its host', async () => {
      const [{ url, asked }, { host }] = [await startProxy('refuse'), await listen()];
      const HTTPS_PROXY = url.replace('//', '//me:hidden@');
      const { proxy } = loadConfig({ ...SETTINGS, HTTPS_PROXY });
      await failsWith(/proxy in HTTPS_PROXY answered HTTP 403/, `https://${host}`, { proxy });
      // The server speaks no TLS, which shows that the request reached it.
      const around = loadConfig({ ...SETTINGS, HTTPS_PROXY, no_proxy: 'example.com, 127.0.0.1' });
      await failsWith(/EPROTO/, `https://${host}`, { proxy: around.proxy });
      assert.deepEqual(asked, [{ target: host, authorization: `Basic ${btoa('me:hidden')}` }]);
    });
  });
}

describe('An HTTP call', () => {
  const limits = { deadlineMs: 30_000, maxBytes: 1000 };

  it('refuses a reply that is cut off, and ends when it is aborted', async () => {
    const cut = await listen((_, response) => response.write('{', () => response.destroy()));
    await assert.rejects(sendRequest(new URL(cut.url), {}, limits), /ECONNRESET/);
    const controller = new AbortController();
    const silent = await listen(() => controller.abort(new Error('Cancelled')));
    await assert.rejects(sendRequest(new URL(silent.url), { signal: controller.signal }, limits), /Cancelled/);
  });

  it('comes back through a tunnel, and checks the certificate at its end', async () => {
    const { private: key, cert } = await selfsigned.generate([{ name: 'commonName', value: 'localhost' }], {
      keyType: 'ec',
      algorithm: 'sha256',
      extensions: [{ name: 'subjectAltName', altNames: [{ type: 2, value: 'localhost' }] }],
    });
    const secure = createServer({ key, cert }, json({ through: true }));
    const { server, host: address } = await listen();
    const host = address.replace('127.0.0.1', 'localhost');
    server.removeAllListeners('connection').on('connection', (socket) => secure.emit('connection', socket));
    const { url, asked } = await startProxy('tunnel');
    const call = () => sendRequest(new URL(`https://${host}`), {}, { ...limits, proxy: { url, except: [] } });
    await assert.rejects(call(), /SELF_SIGNED/);
    const script = `const { sendRequest } = await import('${new URL('../dist/src/http/request.js', import.meta.url)}');
      const limits = ${JSON.stringify({ ...limits, proxy: { url, except: [] } })};
      for (const n of [1, 2]) process.stdout.write((await sendRequest(new URL('https://${host}'), {}, limits)).body);`;
    const trusting = spawnNode(['--input-type=module', '--eval', script], { NODE_EXTRA_CA_CERTS: saved('ca', cert) });
    assert.deepEqual(await trusting.finished, { code: 0, stdout: '{"through":true}'.repeat(2), stderr: '' });
    assert.equal(asked.length, 2, 'The second call reuses the tunnel of the first.');
  });

  it('as a stream gives up on a silent server, but not on a slow reader', async () => {
    const { url } = await listen((_, response) => response.write('some'));
    const { body } = await openReply(new URL(url), {}, { ...limits, idleMs: 500 });
    await sleep(600);
    const read: string[] = [];
    await assert.rejects(async () => {
      for await (const chunk of body) read.push(String(chunk));
    }, /timed out after 0.5 s/);
    assert.deepEqual(read, ['some']);
  });

  it('reads NO_PROXY as other programs do, and never gives plain HTTP to a proxy', () => {
    const proxied = (entry: string, url = 'https://acme.myshopify.com') =>
      proxyFor(new URL(url), { url: 'http://proxy', except: [entry] }) !== undefined;
    const covering = ['*', 'myshopify.com', '.myshopify.com', '*.MyShopify.com', 'acme.myshopify.com:443'];
    for (const entry of [...covering, 'https://acme.myshopify.com']) assert.equal(proxied(entry), false, entry);
    for (const entry of ['shopify.com', 'acme', 'myshopify.com:8443']) assert.equal(proxied(entry), true, entry);
    assert.equal(proxied('example.com', 'http://127.0.0.1:8080'), false);
  });
});

describe("Google's credentials", () => {
  it('come from each settings file, and not through the process', () => {
    const before = { ...process.env };
    for (const name of ['a', 'b']) {
      const extra = { GOOGLE_APPLICATION_CREDENTIALS: `${name}.json`, HTTPS_PROXY: `${name}.example:3128` };
      const lines = Object.entries({ ...SETTINGS, ...extra }).map((pair) => pair.join('='));
      const { google, shopify, proxy } = configOf({ config: saved('.env', lines.join('\n')) });
      assert.equal(google.keyFile, before.GOOGLE_APPLICATION_CREDENTIALS ?? `${name}.json`);
      assert.equal(proxy?.url, new URL(before.HTTPS_PROXY ?? `http://${name}.example:3128`).href);
      assert.deepEqual([google.proxy, shopify.proxy], [proxy, proxy]);
    }
    assert.deepEqual({ ...process.env }, before);
  });

  it("still reach Google's library from a settings file, where it reads the process alone", () => {
    afterTest(() => delete process.env.GOOGLE_EXTERNAL_ACCOUNT_ALLOW_EXECUTABLES);
    const lines = Object.entries({ ...SETTINGS, GOOGLE_EXTERNAL_ACCOUNT_ALLOW_EXECUTABLES: '1' });
    configOf({ config: saved('.env', lines.map((pair) => pair.join('=')).join('\n')) });
    assert.equal(process.env.GOOGLE_EXTERNAL_ACCOUNT_ALLOW_EXECUTABLES, '1');
  });

  it('are renewed once after a 401, and carry the quota project', async () => {
    let issued = 0;
    const tokens = await listen((...call) => json({ access_token: `t${++issued}`, expires_in: 3600 })(...call));
    const seen: string[] = [];
    const bigquery = await listen(({ headers }, response) => {
      seen.push(`${headers.authorization} ${headers['x-goog-user-project']}`);
      response.writeHead([1, 2].includes(seen.length - 1) ? 200 : 401).end('{}');
    });
    const login = saved('application_default_credentials.json', JSON.stringify(identityAt(tokens.url)));
    const credentials = new GoogleCredentials('p', { gcloudFolder: join(login, '..'), quotaProject: 'payer' });
    const ask = () => new BigQueryClient(bigquery.url, 'p', {}, credentials).request({ path: '', shape: z.any() });
    await ask();
    await ask();
    await assert.rejects(ask(), { code: 'BigQueryAccess' });
    assert.deepEqual(
      seen,
      [1, 2, 2, 2, 3].map((token) => `Bearer t${token} payer`),
    );
  });

  it('take the proxy for the first step of an impersonation too', async () => {
    const [{ url, asked }, { host }] = [await startProxy('refuse'), await listen()];
    const key = {
      type: 'impersonated_service_account',
      service_account_impersonation_url: `https://${host}/v1/serviceAccounts/sync:generateAccessToken`,
      source_credentials: identityAt(`https://${host}`),
    };
    const options = { keyFile: saved('key.json', JSON.stringify(key)), proxy: { url, except: [] } };
    await assert.rejects(new GoogleCredentials('p', options).headers(), { code: 'BigQueryUnavailable' });
    assert.equal(asked.length, 1);
  });

  it('fail for good when they are missing, broken or refused, and are never quoted', async () => {
    const refusing = await listen((_, response) => response.writeHead(400).end('{"error":"invalid_grant"}'));
    const files = [join(scratchFolder(), 'none'), saved('key', 'hidden'), saved('key', '{}'), keyFileAt(refusing.url)];
    for (const keyFile of files) {
      const message = /^(?!.*hidden)No usable Google credentials/;
      await assert.rejects(new GoogleCredentials('p', { keyFile }).headers(), { code: 'BigQueryAccess', message });
    }
  });
});

describe("A service's refusal", () => {
  it("is retried when BigQuery's reason says so, whatever its status", () => {
    const retryable = (status: number, reason: string) =>
      statusError(status, JSON.stringify({ error: { errors: [{ reason }] } })).retryable;
    for (const reason of ['vortexDataUnavailable', 'tableUnavailable', 'apiLimitExceeded', 'jobInternalError'])
      assert.deepEqual([retryable(400, reason), retryable(403, reason)], [true, true], reason);
    assert.deepEqual([retryable(400, 'invalidQuery'), retryable(403, 'accessDenied')], [false, false]);
  });

  it('is retried when a GraphQL error has no code, unless it is about the query or access', async () => {
    const errors = [
      [{ message: 'Timeout' }, 'ShopifyUnavailable'],
      [{ message: 'Internal error', path: ['orders'], locations: [{}], extensions: {} }, 'ShopifyUnavailable'],
      [{ message: 'syntax error', locations: [{ line: 1 }] }, 'ShopifyRequest'],
      [{ message: 'No such field', extensions: { code: 'undefinedField' } }, 'ShopifyRequest'],
      [{ message: 'Access denied for orders field.' }, 'ShopifyAccess'],
    ] as const;
    for (const [error, code] of errors)
      await assert.rejects(askShopify((await listen(json({ errors: [error] }))).url), { code }, error.message);
  });

  it('does not send the user away from an API version that Shopify still serves', async () => {
    const warningFor = async (served: string) => {
      const headers = { 'x-shopify-api-version': served, 'x-shopify-api-deprecated-reason': 'Order.old' };
      return (await askShopify((await listen(json({ data: {} }, headers))).url)).warnings.join();
    };
    assert.match(await warningFor('2026-10'), /^(?!.*SHOPIFY_API_VERSION).*deprecated \(Order.old\)/);
    assert.match(await warningFor('2027-01'), /retired.*Set SHOPIFY_API_VERSION/);
  });
});
