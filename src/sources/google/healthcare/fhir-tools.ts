import { unescape as decode } from 'node:querystring';
import type { Call } from '../../../core/call.js';
import { ArgumentError, Refusal } from '../../../core/errors.js';
import type { Rows } from '../../../core/result.js';
import { flag, name, nameList, preset } from '../../../net/rest/parameters.js';
import { path } from '../../../net/rest/paths.js';
import { documentOf } from '../../../net/rest/results.js';
import type { ApiRequest } from '../api.js';
import { fittingPage } from '../fitting-page.js';
import { readFhir } from './fhir-json.js';
import { datasetPath, type Healthcare, storeID, storePath, storeTools } from './source.js';

const tool = storeTools('fhir');

const FHIR_JSON = 'application/fhir+json;charset=utf-8';
/** Unless it is strict, a store ignores a condition that it does not know, and so finds too much. */
const headers = { accept: FHIR_JSON, prefer: 'handling=strict' };

/** Pages are of a search or of a patient's whole record. No other operation is reached through a link. */
const PAGED =
  /^\/fhirStores\/([^/]+)\/fhir((?:\/[A-Z][A-Za-z]+)?(?:\/_search)?|\/Patient\/[\w.-]+\/(?:\$|%24)everything)\/?$/;

/** Google's front end reads these for itself. Some can change a request's method, or whose it is. */
const SYSTEM_PARAMETER = /^(\$.*|_method|access_token|oauth_token|bearer_token|key|alt|callback|upload.*)$/i;

/** FHIR gives these characters a meaning in a search's value. */
const escaped = (text: string): string => text.replace(/[\\,$|]/g, '\\$&');
/** Its first | parts the system from the value. */
const token = (text: string): string => escaped(text).replace('\\|', '|');
const asIs = (text: string): string => text;
const words = (text: string): string[] =>
  text
    .split(/[\s,]+/)
    .filter(Boolean)
    .map(escaped);

function dates(range: string): string[] {
  const [whole, from, to] = /^(\d[\d-]*)?\/(\d[\d-]*)?$/.exec(range) ?? [];
  if (!whole)
    throw new ArgumentError(
      'a range of dates must be like 1950-01-01/1999-12-31, where either may be left out',
    );
  return [from && `ge${from}`, to && `le${to}`].filter((bound): bound is string => Boolean(bound));
}

/** For each parameter of the tool: FHIR's name for it, how its value is written, and its description. */
const CONDITIONS = {
  active: ['active', asIs, 'true or false: whether the record is in use.'],
  city: ['address-city', escaped, "The start of an address's city."],
  country: ['address-country', escaped, "The start of an address's country."],
  postalcode: ['address-postalcode', escaped, "The start of an address's postal code."],
  state: ['address-state', escaped, "The start of an address's state."],
  addressSubstring: ['address', escaped, 'The start of any part of an address.'],
  birthDateRange: [
    'birthdate',
    dates,
    'The first and last date of birth, as 1950-01-01/1999-12-31. Either may be left out.',
  ],
  deathDateRange: ['death-date', dates, 'The first and last date of death, in the same form.'],
  deceased: ['deceased', asIs, 'true or false: whether the patient has died.'],
  email: ['email', escaped, 'An email address.'],
  gender: ['gender', asIs, 'male, female, other or unknown.'],
  addressUse: ['address-use', asIs, 'home, work, temp, old or billing.'],
  name: ['name', words, 'Words that each start some part of the name.'],
  givenName: ['given', escaped, 'The start of a given name.'],
  familyName: ['family', escaped, 'The start of the family name.'],
  phone: ['phone', escaped, 'A telephone number.'],
  language: ['language', asIs, 'A language code, such as en-US.'],
  identifier: ['identifier', token, 'An identifier, alone or as SYSTEM|VALUE.'],
} as const;

type Condition = keyof typeof CONDITIONS;
const conditions = Object.keys(CONDITIONS) as Condition[];
const conditionParameters = Object.fromEntries(
  conditions.map((key) => [key, preset('', CONDITIONS[key][2])]),
) as Record<Condition, ReturnType<typeof preset>>;

function resourcePath(api: Healthcare, store: string, type: string, id: string): string {
  // A name such as $export or _history would be an operation.
  if (!/^[A-Z][A-Za-z]+$/.test(type))
    throw new ArgumentError(`${JSON.stringify(type)} is not a FHIR resource type`);
  if (!/^[A-Za-z\d.-]+$/.test(id))
    throw new ArgumentError(`${JSON.stringify(id)} is not a FHIR ID, which is the 123 of Patient/123`);
  return storePath(api, 'fhir', store) + path`/fhir/${type}/${id}`;
}

/** The request is built anew on the source's own host, so a link cannot lead the token elsewhere. */
function pageRequest(api: Healthcare, link: string): ApiRequest {
  const url = URL.canParse(link) ? new URL(link) : undefined;
  const address = `${url?.origin}${url?.pathname}`;
  const dataset = [api.root(), 'https://healthcare.googleapis.com']
    .map((root) => root + datasetPath(api))
    .find((prefix) => address.startsWith(prefix));
  const [, store, rest] = (dataset && PAGED.exec(address.slice(dataset.length))) || [];
  if (!url || !store) throw new Refusal("pageURL must be a link from a FHIR search in the source's dataset.");
  const keys = [...url.searchParams.keys()];
  const foreign = keys.find((key) => SYSTEM_PARAMETER.test(key));
  if (foreign)
    throw new Refusal(`pageURL must be a link as the store gave it, and ${foreign} is no part of one.`);
  const query = Object.fromEntries(keys.map((key) => [key, url.searchParams.getAll(key)]));
  const page = { path: `${storePath(api, 'fhir', decode(store))}/fhir${rest}`, query, headers };
  return rest?.endsWith('_search') ? { ...page, method: 'POST' } : page;
}

function bundle(api: Healthcare, request: ApiRequest, call: Call): Promise<Rows> {
  const read = (size?: number): Promise<object> =>
    api.send(size ? { ...request, query: { ...request.query, _count: size } } : request, call, readFhir);
  return fittingPage(read, ['entry'], call, 'link');
}

export const fhirTools = [
  tool('cloud-healthcare-get-fhir-resource', {
    description: 'Read one FHIR resource.',
    parameters: {
      resourceType: name('Such as Patient or Observation.'),
      resourceID: name("The resource's ID."),
      storeID,
    },
    request: (args, api) => ({
      path: resourcePath(api, args.storeID, args.resourceType, args.resourceID),
      headers,
    }),
    answer: async (api, request, call) => documentOf(await api.send(request, call, readFhir), call),
  }),
  tool('cloud-healthcare-fhir-patient-search', {
    description:
      'Find the patients who meet all the given conditions. It returns one page, with a link to the next.',
    parameters: {
      ...conditionParameters,
      summary: flag(true, "Whether to give only each record's ID and narrative."),
      storeID,
    },
    request(args, api) {
      const given = conditions
        .filter((key) => args[key])
        .map((key) => [CONDITIONS[key][0], CONDITIONS[key][1](args[key])]);
      return {
        method: 'POST',
        path: `${storePath(api, 'fhir', args.storeID)}/fhir/Patient/_search`,
        query: { ...Object.fromEntries(given), _summary: args.summary ? 'text' : undefined },
        headers: { ...headers, 'content-type': FHIR_JSON },
      };
    },
    answer: bundle,
  }),
  tool('cloud-healthcare-fhir-patient-everything', {
    description: "Read a patient's whole record. It returns one page, with a link to the next.",
    parameters: {
      patientID: name("The Patient resource's ID."),
      resourceTypesFilter: nameList('Only resources of these types.'),
      sinceFilter: preset('', 'Only resources that changed after this time, such as 2024-02-29T13:05:00Z.'),
      storeID,
    },
    request: (args, api) => ({
      path: `${resourcePath(api, args.storeID, 'Patient', args.patientID)}/$everything`,
      query: { _type: args.resourceTypesFilter.join() || undefined, _since: args.sinceFilter || undefined },
      headers,
    }),
    answer: bundle,
  }),
  tool('cloud-healthcare-fhir-fetch-page', {
    description: "Read another page of a FHIR search or of a patient's record.",
    parameters: {
      pageURL: name('The url of a link in the page before, such as the one whose relation is next.'),
    },
    request: (args, api) => pageRequest(api, args.pageURL),
    answer: bundle,
  }),
];
