import { type Encoder, encodeText } from '../../rows/escaped-bytes.js';
import { BoundedCache } from '../../util/bounded-cache.js';
import { arrayEncoder } from './protocol/arrays.js';
import { ENCODERS } from './protocol/encoders.js';

export interface ArrayType {
  readonly oid: number;
  readonly element: number;
  readonly delimiter: string;
}

/** Common built-in types that are not arrays, which need no look at the catalogue. */
const TEXT_TYPES = [18, 19, 25, 1042, 1043, 1082, 1083, 1186, 2278, 2950];

/** The same for arrays, each with its element: of json, name, int4, text, varchar, int8, uuid and jsonb. */
const ARRAY_TYPES = { 199: 114, 1003: 19, 1007: 23, 1009: 25, 1015: 1043, 1016: 20, 2951: 2950, 3807: 3802 };

/** Postgres's own types have the OIDs below this, which mean the same on every server. */
const FIRST_USER_OID = 10_000;
const builtIn = new Map([...ENCODERS, ...TEXT_TYPES.map((oid) => [oid, encodeText] as const)]);
for (const [oid, element] of Object.entries(ARRAY_TYPES))
  builtIn.set(Number(oid), arrayEncoder(ENCODERS.get(element) ?? encodeText, ','));

/** The encoder for each type OID, learnt as types turn up. Each connection has its own, since an address can move. */
export class TypeEncoders {
  readonly #learnt = new BoundedCache<number, Encoder>(10_000);

  get(oid: number): Encoder | undefined {
    return builtIn.get(oid) ?? this.#learnt.get(oid);
  }

  async learn(oids: readonly number[], findArrays: (oids: number[]) => Promise<ArrayType[]>): Promise<void> {
    const unknown = oids.filter((oid) => !this.get(oid));
    const arrays = await findArrays(unknown);
    for (const oid of unknown) {
      const array = arrays.find((type) => type.oid === oid);
      (oid < FIRST_USER_OID ? builtIn : this.#learnt).set(
        oid,
        array ? arrayEncoder(ENCODERS.get(array.element) ?? encodeText, array.delimiter) : encodeText,
      );
    }
  }
}
