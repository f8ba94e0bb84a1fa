import type { Duplex } from 'node:stream';
import mysql from 'mysql2';
import { messageOf } from '../../../core/errors.js';
import { signInAt } from '../../../sql/connection/server-endpoint.js';
import type { MysqlEndpoint } from '../endpoint.js';
import type { Flavor } from '../flavor.js';
import { type Command, query, RESET } from '../protocol/commands.js';
import { kindOfFailure, type SignedIn, signIn } from '../protocol/sign-in.js';
import { fixedZone, learnZone, UNKNOWN_ZONE, type Zone } from './time-zone.js';

/** A signed-in session, and the commands that move it between states. Between calls it is clean and read-only. */
export interface MysqlSession extends Pick<SignedIn, 'id' | 'isMariadb' | 'extendedMetadata'> {
  readonly stream: Duplex;
  /** Tells the servers behind one address apart. */
  readonly server: string;
  readonly sqlModes: readonly string[];
  readonly zone: Zone;
  /** Undefined if unknown. */
  readonly maxPacketBytes?: number | undefined;
  /** The last second since 1970 that CONVERT_TZ converts. Undefined if unknown. */
  readonly lastConvertible?: number | undefined;
  /** Whether it is MySQL or MariaDB itself with no proxy between, which take a call's steps in one write. */
  readonly isDirect: boolean;
  /** What a call sends before its first statement. */
  opening(access: 'read' | 'write', transaction: boolean): readonly Command[];
  /** What a call sends last. Empty on a server that has no reset. */
  readonly reset: readonly Command[];
  /** Gives a warning if a routine or a trigger has changed the zone. */
  readonly zoneCheck: Command | undefined;
  /** On a direct session: commits, unless the last statement gave a warning or an error, or changed the zone. */
  readonly commitIfClean?: Command | undefined;
}

type Setup = Omit<MysqlSession, 'id' | 'isMariadb' | 'extendedMetadata' | 'stream'>;
/** By server and name. Its rules can change when the server restarts, so each lasts as long as its stream. */
type Zones = Map<string, { readonly zone: Promise<Zone>; readonly stream: Duplex }>;

const READ_ONLY = 'SET SESSION TRANSACTION READ ONLY';
const BEGIN = query('BEGIN');
export const ROLLBACK = query('ROLLBACK');
/** The guard, the row reader and the commit of a lone write rely on these. */
const FIXED = { character_set_client: 'utf8mb4', character_set_results: 'utf8mb4', autocommit: '1' };
const ROLE = "HEX(CONCAT_WS(' ', '' /*!80000 , CURRENT_ROLE() */ /*M! , CURRENT_ROLE() */))";
/**
 * What a call checks before it trusts a session: the server's defaults that change a result, which a session takes
 * when it starts, and the database and role, which a routine can change and a reset keeps.
 */
const FINGERPRINT = `HEX(CONCAT_WS(' ', @@global.sql_mode, @@global.time_zone, @@global.div_precision_increment,
  @@global.group_concat_max_len, @@global.lc_time_names, @@global.default_week_format, @@global.sql_select_limit,
  @@global.sql_safe_updates, @@global.foreign_key_checks, DATABASE() /*!80000 , CURRENT_ROLE() */ /*M! , CURRENT_ROLE() */))`;

const converts = (day: string): string =>
  `CONVERT_TZ('${day}', '+00:00', '+01:00') > CAST('${day}' AS DATETIME)`;
/** MySQL 8.0.28 moved it from 2038 to 3001, and MariaDB 11.5 to 2106. */
const LAST_CONVERTIBLE = `IF(${converts('3000-01-01')}, 32536771199, IF(${converts('2100-01-01')}, ${2 ** 32 - 2}, ${2 ** 31 - 1}))`;

const WITHOUT_SETTINGS: Setup = {
  server: '',
  sqlModes: [],
  zone: UNKNOWN_ZONE,
  isDirect: false,
  opening: () => [],
  reset: [],
  zoneCheck: undefined,
};

/** Gives the function that opens a source's sessions. */
export function sessionOpener(endpoint: MysqlEndpoint, flavor: Flavor): () => Promise<MysqlSession> {
  const zones: Zones = new Map();
  return () =>
    signInAt(
      endpoint,
      async (stream, ssl) => {
        const signedIn = await signIn(endpoint, stream, ssl);
        const zoneOf = (key: string): Promise<Zone> => {
          const known = zones.get(key);
          const learn = (): Promise<Zone> => learnZone(signedIn.ask);
          const zone = known && !known.stream.destroyed ? known.zone.catch(learn) : learn();
          zones.set(key, { zone, stream });
          return zone;
        };
        const setup =
          flavor.readOnlyBy === 'guard' ? WITHOUT_SETTINGS : await setUp(signedIn, endpoint, flavor, zoneOf);
        const { id, isMariadb, extendedMetadata } = signedIn;
        return { ...setup, id, isMariadb, extendedMetadata, stream: signedIn.takeStream() };
      },
      kindOfFailure,
    );
}

async function setUp(
  { ask, id, isMariadb }: SignedIn,
  { settings, database }: MysqlEndpoint,
  { localIds, resetsSignIn, fullCatalogue, readOnlyBy }: Flavor,
  zoneOf: (key: string) => Promise<Zone>,
): Promise<Setup> {
  const variables = Object.entries({ character_set_connection: 'utf8mb4', ...settings, ...FIXED });
  const assignments = `SET ${variables.map((pair) => pair.join(' = ')).join(', ')}`;
  await ask(assignments).catch((error: unknown) => {
    if (Object.keys(settings).length === 0) throw error;
    throw new Error(
      `its parameters ${Object.keys(settings).join(', ')} are set as session variables: ${messageOf(error)}`,
    );
  });
  const [facts = []] =
    await ask(`SELECT @@sql_mode, @@time_zone, @@system_time_zone, VERSION(), CONNECTION_ID(),
    ${localIds ? "CONCAT(@@hostname, ':', @@port)" : "''"}, ${fullCatalogue ? `${FINGERPRINT}, @@max_allowed_packet, ${ROLE}, ${LAST_CONVERTIBLE}` : "''"}`);
  const [modes = '', zoneName = '', systemZone = '', version = '', ownId, server = '', fingerprint = ''] =
    facts;
  const zone =
    fixedZone(zoneName === 'SYSTEM' ? systemZone : zoneName) ??
    (await zoneOf([server, zoneName, systemZone].join()));
  if (readOnlyBy === 'session') await ask(READ_ONLY);

  const commands = (...texts: (string | false | undefined)[]): Command[] =>
    texts.flatMap((text) => (text ? query(text) : []));
  // A reset skips init_connect, and the guard and the rows must be read as this session was found to read them.
  const restoring = `${assignments}, sql_mode = ${mysql.escape(modes)}, time_zone = ${mysql.escape(zoneName)}`;
  const useDatabase = database ? `USE ${mysql.escapeId(database, true)}` : undefined;
  const toDefaultMode = [
    RESET,
    ...commands(resetsSignIn && 'SET NAMES utf8mb4', resetsSignIn && useDatabase, restoring),
  ];
  const readOnly = readOnlyVariable(version, isMariadb);
  // A proxy gives its clients ids of its own.
  const isDirect = fullCatalogue === true && Number(ownId) === id;
  const toReadOnly = isDirect
    ? [RESET, query(`${restoring}, ${readOnly} = 1`)]
    : [...toDefaultMode, query(READ_ONLY), ...commands(fullCatalogue && roleCheck(facts.at(-2) ?? ''))];
  const keptZone = `@@time_zone = ${mysql.escape(zoneName)}`;
  return {
    server,
    sqlModes: modes.split(','),
    zone,
    maxPacketBytes: fullCatalogue ? Number(facts.at(-3)) : undefined,
    lastConvertible: fullCatalogue ? Number(facts.at(-1)) : undefined,
    isDirect,
    opening: isDirect
      ? checkedOpening(fingerprint, readOnly, settings, useDatabase)
      : (access, transaction) => [
          ...(access === 'write' && readOnlyBy === 'session' ? toDefaultMode : []),
          ...(transaction ? [BEGIN] : []),
        ],
    reset: readOnlyBy === 'rollback' ? [ROLLBACK, ...toDefaultMode] : toReadOnly,
    zoneCheck: fullCatalogue ? query(`DO CAST(IF(${keptZone}, '0', 'changed') AS SIGNED)`) : undefined,
    // Turning autocommit on commits, and MySQL has no IF statement outside routines.
    commitIfClean: isDirect
      ? query(`SET autocommit = IF(@@warning_count = 0 AND ${keptZone}, 1, 0)`)
      : undefined,
  };
}

/**
 * One SET, which fails as a whole if the fingerprint has changed: autocommit cannot be 2. The session
 * is then still read-only, so a statement can follow in the same write.
 *
 * A session keeps its privileges on the database, through resets too, until the next USE. So one comes first.
 * If it is refused, the old privileges stand and ROW_COUNT() is -1, which fails the SET too.
 */
function checkedOpening(
  fingerprint: string,
  readOnly: string,
  settings: MysqlEndpoint['settings'],
  useDatabase: string | undefined,
): MysqlSession['opening'] {
  const isCurrent = `${useDatabase ? 'ROW_COUNT() = 0 AND ' : ''}${FINGERPRINT} = ${mysql.escape(fingerprint)}`;
  const [reading, writing] = ['', `${readOnly} = ${settings[readOnly] ?? 'DEFAULT'}, `].map((mode) =>
    [1, 0].map((autocommit) => [
      ...(useDatabase ? [query(useDatabase)] : []),
      query(`SET ${mode}autocommit = IF(${isCurrent}, ${autocommit}, 2)`),
    ]),
  );
  return (access, transaction) => (access === 'read' ? reading : writing)?.[Number(transaction)] as Command[];
}

/** Fails, and so ends the session, if a stored function has taken a role. A proxy would not pass `checkedOpening` on as it is. */
function roleCheck(role: string): string {
  return `SELECT (SELECT 1 UNION ALL SELECT 2 FROM DUAL WHERE ${ROLE} <> ${mysql.escape(role)})`;
}

/** MySQL 8.0 and MariaDB 11.1 renamed it. */
function readOnlyVariable(version: string, isMariadb: boolean): string {
  const [major = 0, minor = 0] = version.split('.').map(Number);
  return major * 100 + minor >= (isMariadb ? 1101 : 800) ? 'transaction_read_only' : 'tx_read_only';
}
