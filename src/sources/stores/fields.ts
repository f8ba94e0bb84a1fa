import * as v from 'valibot';

export const httpUrl = (): v.GenericSchema<string, string> =>
  v.pipe(
    v.string(),
    v.check((url) => /^https?:\/\//i.test(url) && URL.canParse(url), 'must be an http:// or https:// URL'),
  );

export const nonEmptyList = <Item extends v.GenericSchema>(item: Item) =>
  v.pipe(v.array(item), v.nonEmpty('must not be empty'));
