import type { Config } from '../config/index.js';
import { parseMoment, parseZone } from '../config/times.js';
import { SyncError } from '../core/errors.js';
import { iso, resolveMoment } from '../core/instants.js';
import { readFlag } from './options.js';

export interface RangeOptions {
  from?: string;
  to?: string;
  timezone?: string;
}

export interface Range {
  from?: { at: string };
  to?: { at: string };
}

async function zoneOf({ timezone = 'UTC' }: RangeOptions, config: () => Config): Promise<string> {
  if (timezone.trim().toLowerCase() !== 'shop') return readFlag('--timezone', timezone, parseZone);
  const { createShopify } = await import('../shopify/index.js');
  const zone = await createShopify(config().shopify).supplements.readTimeZone({});
  return readFlag('--timezone shop', zone, parseZone);
}

/**
 * Ages become times here, both counted from one moment, so that a command can be repeated or continued.
 * The settings are loaded only for `--timezone shop`, so that a bad flag is named even without them.
 */
export function readRange(
  options: RangeOptions & { from: string },
  config: () => Config,
): Promise<Range & { from: { at: string } }>;
export function readRange(options: RangeOptions, config: () => Config): Promise<Range>;
export async function readRange(options: RangeOptions, config: () => Config): Promise<Range> {
  const zone = await zoneOf(options, config);
  const nowMs = Date.now();
  const [from, to] = (['from', 'to'] as const).map((name) => {
    const text = options[name];
    if (text === undefined) return undefined;
    const moment = readFlag(`--${name}`, text, () => parseMoment(text, zone));
    return { at: iso(resolveMoment(moment, nowMs)) };
  });
  if (from && Date.parse(from.at) > nowMs)
    throw new SyncError('Usage', `--from ${from.at} is in the future. A time without a zone is ${zone}.`);
  if (from && to && Date.parse(from.at) >= Date.parse(to.at)) {
    const rule = 'A range includes --from and excludes --to.';
    throw new SyncError('Usage', `--from ${from.at} is not before --to ${to.at}. ${rule}`);
  }
  return { from, to };
}
