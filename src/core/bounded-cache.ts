/** A map that forgets its oldest entry when full, for values that can be made again. */
export class BoundedCache<Key, Value> extends Map<Key, Value> {
  constructor(private readonly capacity: number) {
    super();
  }

  override set(key: Key, value: Value): this {
    if (this.size >= this.capacity && !this.has(key)) this.delete(this.keys().next().value as Key);
    return super.set(key, value);
  }

  /** The value for a key, made and kept if it is absent. */
  obtain(key: Key, make: (key: Key) => Value): Value {
    let value = this.get(key);
    if (value === undefined) {
      value = make(key);
      this.set(key, value);
    }
    return value;
  }
}
