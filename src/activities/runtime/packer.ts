import { createCipheriv, createDecipheriv, createHash, randomBytes } from 'node:crypto';
import { brotliCompressSync, brotliDecompressSync, constants } from 'node:zlib';
import { SyncError } from '../../core/errors.js';

const CIPHER = 'aes-256-gcm';
const NONCE_BYTES = 12;
const TAG_BYTES = 16;
const PLAIN = 'brotli';
// Orders repeat each other at distances that gzip cannot see. This halves its result in about the same time.
const BROTLI = { params: { [constants.BROTLI_PARAM_QUALITY]: 5, [constants.BROTLI_PARAM_LGWIN]: 20 } };

function keyIdOf(key: Buffer): string {
  return createHash('sha256').update(key).digest('hex').slice(0, 8);
}

/**
 * Compresses records into the text that crosses workflow history: `brotli:BASE64`, or `aes-256-gcm:KEY_ID:BASE64`
 * with a key. Records enter the history in no other form, so all that stands beside them stays readable.
 * It is synchronous so that a worker holds one unpacked page at a time, however many steps it has taken.
 */
export class Packer {
  constructor(private readonly keys: Buffer[]) {}

  pack(data: Buffer | string): string {
    const compressed = brotliCompressSync(data, BROTLI);
    const [key] = this.keys;
    if (!key) return `${PLAIN}:${compressed.toString('base64')}`;
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv(CIPHER, key, nonce);
    const sealed = Buffer.concat([nonce, cipher.update(compressed), cipher.final(), cipher.getAuthTag()]);
    return `${CIPHER}:${keyIdOf(key)}:${sealed.toString('base64')}`;
  }

  unpack(packed: string): Buffer {
    const [form, first = '', second = ''] = packed.split(':');
    return brotliDecompressSync(form === PLAIN ? Buffer.from(first, 'base64') : this.decrypt(first, second));
  }

  private decrypt(keyId: string, base64: string): Buffer {
    const key = this.keys.find((candidate) => keyIdOf(candidate) === keyId);
    if (!key) {
      const remedy = 'Give every worker the same SYNC_ENCRYPTION_KEY, and list an old key after the new one.';
      throw new SyncError(
        'EncryptionKey',
        `This run's data is encrypted with a key (id ${keyId}) that this worker lacks. ${remedy}`,
      );
    }
    const sealed = Buffer.from(base64, 'base64');
    try {
      const decipher = createDecipheriv(CIPHER, key, sealed.subarray(0, NONCE_BYTES), { authTagLength: TAG_BYTES });
      decipher.setAuthTag(sealed.subarray(-TAG_BYTES));
      return Buffer.concat([decipher.update(sealed.subarray(NONCE_BYTES, -TAG_BYTES)), decipher.final()]);
    } catch {
      throw new SyncError('EncryptionKey', "This run's encrypted data was damaged in Temporal. Run it again.");
    }
  }
}
