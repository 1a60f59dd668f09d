// Messages suggest commands as for the orders of a lone shop. Other flags are added on the way out.

/** Where a shop's settings are: the folder, and the name that `--shop` takes. */
export interface Whereabouts {
  path: string;
  name: string;
}

/** What `shellWord` gives. */
const WORD = String.raw`(?:(?:'[^']*'|\\')+|[\w./:-]*\w)`;
const COMMAND = new RegExp(
  String.raw`\bshopify-bq (start|worker|setup|schedule|sync|status|doctor|backfill|verify|skip|sql)\b` +
    String.raw`( (?:\d+|[a-z]+_\w+)(?![\w-]))?(?: --config ${WORD}(?: --shop ${WORD})?)?`,
  'g',
);

export function shellWord(text: string): string {
  return /^[\w./:-]*\w$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}

/**
 * Makes each suggested command fit to paste. Flags that an earlier call added are replaced, since a worker may know
 * the folder by another path. Other people's words are safe from this, because `excerpt` keeps them from matching.
 */
export function addressed(text: string, folder: Whereabouts | undefined): string {
  if (!folder) return text;
  return text.replace(COMMAND, (_, command: string, argument?: string) => {
    const shop = command === 'start' || command === 'worker' ? '' : ` --shop ${shellWord(folder.name)}`;
    return `shopify-bq ${command}${argument ?? ''} --config ${shellWord(folder.path)}${shop}`;
  });
}

/** The same for a text about one object. Without its flag, `verify` would check orders, and pass. */
export function aimed(text: string, { object, folder }: { object: string; folder?: Whereabouts }): string {
  const whole = addressed(text, folder);
  if (object === 'orders') return whole;
  return whole.replace(COMMAND, (found, command: string, _, at: number) => {
    const lacksIt = ['verify', 'backfill'].includes(command) && !whole.startsWith(' --object', at + found.length);
    return lacksIt ? `${found} --object ${object}` : found;
  });
}
