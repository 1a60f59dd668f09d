// JSON may write any letter past ASCII as an escape.
const LETTER = String.raw`[\p{L}\p{N}]|\\u(?!00[0-7])[\da-f]{4}`;
const AT = String.raw`@|\\u0040|%40`;
const LOCAL_PART = `(?:${LETTER}|[._%+'-]){0,63}(?:${LETTER}|[!#-'*+\\-/=?^-\`{-~])`;
// A picture such as logo@2x.png is no address.
const DOMAIN = String.raw`(?!\dx\.(?:png|jpe?g|gif|webp))(?:${LETTER}|[.-]){1,255}\.\p{L}{2,}`;
// Any other escape is matched whole, so that its letters are never taken for the start of an address.
const EMAIL_OR_ESCAPE = new RegExp(String.raw`(${LOCAL_PART}(?:${AT})${DOMAIN})|\\(?:u[\da-f]{4}|.)`, 'giu');

/** Masks email addresses in plain text, or in JSON text, which stays valid. */
export function maskEmails(text: string): string {
  if (!new RegExp(AT).test(text)) return text;
  return text.replace(EMAIL_OR_ESCAPE, (match, email?: string) => (email ? '[email]' : match));
}

export function maskSecrets(text: string, secrets: Iterable<string>): string {
  return [...secrets].reduce((masked, secret) => masked.replaceAll(secret, '[secret]'), text);
}

/** Fits a service's own words on one short line of an error. */
export function excerpt(text: string, maxLength = 300): string {
  const line = text.replace(/[\s\p{Cc}]+/gu, ' ').trim();
  return (line.length > maxLength ? `${line.slice(0, maxLength)}…` : line).toWellFormed();
}

/** Fits any number of ids on one line. */
export function listIds(ids: string[], shown = 10): string {
  return ids.slice(0, shown).join(', ') + (ids.length > shown ? ` and ${ids.length - shown} more` : '');
}
