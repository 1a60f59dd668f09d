import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { loadConfig } from '../src/config/index.js';
import { readEnvironment } from '../src/config/environment.js';
import { SETTINGS } from '../src/config/settings.js';
import { parseMoment } from '../src/config/times.js';
import { scratchFolder } from './support/processes.js';

const CLEAN = {
  SHOPIFY_SHOP: 'acme',
  SHOPIFY_ACCESS_TOKEN: 'shpat_1',
  BIGQUERY_PROJECT: 'acme-data',
  SYNC_CRON: '5 * * * *',
};
const configWith = (settings: Record<string, string>) => loadConfig({ ...CLEAN, ...settings });

function configFrom(content: string | Buffer) {
  const path = join(scratchFolder(), '.env');
  writeFileSync(path, content);
  const { environment, faults } = readEnvironment(path);
  return loadConfig(environment, faults);
}

describe('Settings', () => {
  it('are the same from a file however it was saved', () => {
    const lines = (format: (name: string, value: string) => string, end = '\n') =>
      Object.entries(CLEAN)
        .map(([name, value]) => format(name, value) + end)
        .join('');
    const windows = `\uFEFF${lines((name, value) => `${name}=${value}`, '\r\n')}`;
    const files = [
      windows,
      Buffer.from(windows, 'utf16le'),
      lines((name, value) => `export ${name}="${value}"`),
      lines((name, value) => `  ${name} = '${value}'  # a note`),
      `${lines((name, value) => `${name}=" ${value} "`)}SYNC_START=\n`,
    ];
    for (const file of files) assert.deepEqual(configFrom(file), configWith({}));
  });

  it('keep a # that is part of a value, and take one after a space for a comment', () => {
    const path = join(scratchFolder(), '.env');
    for (const [typed, meant] of [
      ['tag:drop#2 test:false', 'tag:drop#2 test:false'],
      ['tag:#2 # the second drop', 'tag:#2'],
      ['tag:"drop #2",\'drop #3\' # both', 'tag:"drop #2",\'drop #3\''],
      ['tag:"a"#2', 'tag:"a"#2'],
      ['#abc##d', '#abc##d'],
      ['"tag:drop #2"# a note', 'tag:drop #2'],
      ['abc\t# was: "a#b"', 'abc'],
      [' # not yet', undefined],
    ]) {
      writeFileSync(path, `#SYNC_AUDIT=3d\r\n  ## SYNC_START=3d\r\nSHOPIFY_WEBHOOK_SECRET=${typed}\r\n`);
      const { environment, faults } = readEnvironment(path, { variables: {}, folder: '.' });
      assert.deepEqual([environment, faults], [meant ? { SHOPIFY_WEBHOOK_SECRET: meant } : {}, []], typed);
    }
  });

  it('refuse an API version in which GraphQL cannot read orders, and no other', () => {
    const old = { SHOPIFY_API_VERSION: '2026-04' };
    assert.throws(() => configWith({ ...old, SHOPIFY_API: 'graphql' }), /2026-04 is too old.*Give 2026-07 or later/);
    assert.doesNotThrow(() => configWith({ SHOPIFY_API_VERSION: '2026-07', SHOPIFY_API: 'graphql' }));
    assert.doesNotThrow(() => configWith({ ...old, SYNC_OBJECTS: 'orders,products,customers,sales' }));
  });

  it('refuse a misspelt name or a malformed line in the file, which would otherwise do harm in silence', () => {
    assert.throws(
      () => configFrom('SYNC_OMIT_EMAILS=true\nset SYNC_AUDIT=3d\nSYNC_START 30d\n# SYNC_OVERLAP 1m'),
      /SYNC_OMIT_EMAILS: Not a setting.*\n.*SYNC_START: Its line.*\n.*SYNC_AUDIT: Its line.*\n.*SHOPIFY_SHOP: Not set/,
    );
  });

  it('take a shop as people paste it', () => {
    const forms = [
      'Acme',
      'acme.myshopify.com',
      'https://acme.myshopify.com/admin/orders?x=1',
      'https://admin.shopify.com/store/acme/orders',
    ];
    for (const SHOPIFY_SHOP of forms)
      assert.equal(configWith({ SHOPIFY_SHOP }).shopify.origin, 'https://acme.myshopify.com');
  });

  it('refuse what is unsafe or unclear, and never repeat a secret', () => {
    const refused = {
      SHOPIFY_SHOP: ['shop.example.com', 'acme.myshopify.com.example.com'],
      SHOPIFY_ACCESS_TOKEN: ['shpss_hidden', 'two hidden words'],
      SHOPIFY_ENDPOINT: ['http://example.com', 'https://example.com/path'],
      BIGQUERY_TABLE: ['a`b', 'shopify.orders_raw', 'products_raw'],
      SYNC_START: ['2999-01-01', '03/04/2026', '6M', '2026-03-04T09:30+99:00'],
      SYNC_CRON: ['hourly', '0 0 * * * *', '61 * * * *', 'H * * * *', '0 0 L * *', '@secondly'],
      SYNC_OBJECTS: ['orders,refunds'],
      SYNC_ENCRYPTION_KEY: ['hidden'],
      SYNC_ALERT_WEBHOOK: ['http://example.com/hidden'],
      TEMPORAL_ADDRESS: ['http://localhost:7233'],
    };
    for (const [name, values] of Object.entries(refused)) {
      for (const value of values) {
        const namesIt = ({ message }: Error) => message.includes(`${name}: `) && !message.includes('hidden');
        assert.throws(() => configWith({ [name]: value }), namesIt, `${name}=${value}`);
      }
    }
  });

  it("pass Temporal's own on, with an API key or a client certificate", () => {
    const cloud = configWith({
      TEMPORAL_ADDRESS: 'example.com:7233',
      TEMPORAL_NAMESPACE: 'acme.a1',
      TEMPORAL_API_KEY: 'key',
    });
    assert.deepEqual([cloud.temporal.namespace, cloud.temporal.connectionOptions.apiKey], ['acme.a1', 'key']);
    const { tls } = configWith({ TEMPORAL_TLS_CLIENT_CERT_DATA: 'cert', TEMPORAL_TLS_CLIENT_KEY_DATA: 'key' }).temporal
      .connectionOptions;
    assert.equal(Buffer.from((tls as { clientCertPair: { crt: Uint8Array } }).clientCertPair.crt).toString(), 'cert');
  });

  it('read a time as a date, an ISO time or an age, in UTC unless it has a zone', () => {
    for (const text of ['2026-03-04', '2026-03-04T00:00', '2026-03-04 00:00:00 UTC', '2026-03-03T19:00:00-05:00']) {
      assert.deepEqual(parseMoment(text), { at: '2026-03-04T00:00:00Z' });
    }
    for (const text of ['90d', '90 days', '2160h']) assert.deepEqual(parseMoment(text), { ageMs: 90 * 86_400_000 });
    for (const text of ['90', '2026', '2026-02-30', 'yesterday', '3 months', '-1d'])
      assert.throws(() => parseMoment(text), /not a time/);
  });

  it('all appear in .env.example and in the docs', () => {
    for (const file of ['../.env.example', '../docs/settings.md']) {
      const text = readFileSync(new URL(file, import.meta.url), 'utf8');
      for (const name of Object.keys(SETTINGS.shape)) assert.match(text, new RegExp(`\\b${name}\\b`), file);
    }
  });
});
