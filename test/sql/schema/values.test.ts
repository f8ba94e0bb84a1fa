import { DuckDBInstance } from '@duckdb/node-api';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { startIssuer } from '../../support/issuer.js';
import { findMariadb, startMariadb } from '../../support/servers/mysql.js';
import { findPostgres, startPostgres } from '../../support/servers/postgres.js';
import { startSqlite } from '../../support/servers/sqlite.js';
import { configOf, runSluice, scratch, startSluice, textOf } from '../../support/sluice.js';

const TOOLS = { search: { kind: 'sql-search-schema' }, describe: { kind: 'sql-describe-table' } };
const PATIENCE = { timeout: 20_000 };

const rows = (count, row) => Array.from({ length: count }, (_, n) => `(${row(n + 1)})`).join(', ');

/** A small ferry line, in SQL that all four engines take. */
const FERRIES = [
  'CREATE TABLE port (id integer PRIMARY KEY, name varchar(40), country varchar(40))',
  'CREATE TABLE cabin_class (id integer PRIMARY KEY, name varchar(40))',
  `CREATE TABLE sailing (id integer PRIMARY KEY, relief_port_id integer, home_port_id integer NOT NULL,
    sails_on varchar(20), berths varchar(10), fare decimal(8, 2), extras text, street_address varchar(40),
    CHECK (fare > 0), FOREIGN KEY (relief_port_id) REFERENCES port (id), FOREIGN KEY (home_port_id) REFERENCES port (id))`,
  `CREATE TABLE passenger (id integer PRIMARY KEY, name varchar(40), port_id integer NOT NULL, cabin_class_id integer,
    FOREIGN KEY (port_id) REFERENCES port (id))`,
  `CREATE TABLE booking (sailing_id integer, passenger_id integer, PRIMARY KEY (sailing_id, passenger_id),
    FOREIGN KEY (sailing_id) REFERENCES sailing (id), FOREIGN KEY (passenger_id) REFERENCES passenger (id))`,
  'CREATE VIEW dear_sailing AS SELECT id FROM sailing WHERE fare > 15',
  "INSERT INTO port VALUES (1, 'Cádiz', 'Spain'), (2, 'St John''s', 'Canada'), (3, 'New Bedford', 'USA')",
  "INSERT INTO cabin_class VALUES (1, 'Deck'), (2, 'Suite')",
  `INSERT INTO sailing VALUES ${rows(20, (n) => `${n}, NULL, 1, '${n + 9}/03/2031', '${n * 5}', ${n % 4 ? `${n}.25` : 'NULL'}, '{"meal": {"kind": "veg"}, "pets": [{"name": "x"}]}', '1 Quay St'`)}`,
  `INSERT INTO passenger VALUES ${rows(1500, (n) => `${n}, '${n === 1500 ? 'Wanjiru Oyelaran' : `Traveller ${n}`}', 1, 1`)}`,
];

async function serve(source, rest = {}) {
  const sluice = await startSluice(configOf(source, TOOLS, rest));
  /** The answer once no values are being read, which a busy machine can delay. */
  const settled = async (name, args, request) => {
    let text = '';
    const ask = async () => {
      text = textOf(await sluice.result(name, args, request));
      return text;
    };
    await expect.poll(ask, PATIENCE).not.toContain('still being read');
    return text;
  };
  return {
    ...sluice,
    search: (query, request = {}) => settled('search', { query }, request),
    describe: (table, request = {}) => settled('describe', { table }, request),
  };
}

async function startDuckdb() {
  const folder = scratch();
  const path = folder.file('test.duckdb');
  async function query(sql) {
    const instance = await DuckDBInstance.create(path);
    const connection = await instance.connect();
    await connection.run(sql);
    connection.closeSync();
    instance.closeSync();
  }
  return { source: { kind: 'duckdb', database: path }, query, stop: folder.remove };
}

const ENGINES = [
  {
    name: 'postgres',
    available: findPostgres(),
    start: () => startPostgres({ settings: { autovacuum: 'off' } }),
  },
  { name: 'mariadb', available: findMariadb(), start: () => startMariadb() },
  { name: 'sqlite', available: true, start: async () => startSqlite() },
  { name: 'duckdb', available: true, start: startDuckdb },
];

describe('joins in a schema with views and several paths', () => {
  let database;
  let app;
  beforeAll(async () => {
    database = startSqlite(`
      CREATE TABLE depot (depot_id integer PRIMARY KEY, town text);
      CREATE TABLE driver (driver_id integer PRIMARY KEY, depot_id integer NOT NULL REFERENCES depot, surname text);
      CREATE TABLE van (van_id integer PRIMARY KEY, depot_id integer NOT NULL REFERENCES depot, badge_id integer);
      CREATE TABLE badge (id integer PRIMARY KEY);
      CREATE TABLE trip (trip_id integer PRIMARY KEY, driver_id integer NOT NULL REFERENCES driver,
        van_id integer NOT NULL REFERENCES van, miles integer);
      CREATE TABLE parcel (id integer PRIMARY KEY, label text);
      CREATE VIEW trip_miles_by_depot AS SELECT depot_id, trip_id, miles FROM trip JOIN van USING (van_id);
      INSERT INTO depot VALUES (1, 'Upper Slaughter');
      INSERT INTO driver VALUES (1, 1, 'May');
      INSERT INTO van VALUES (1, 1, 907);
      INSERT INTO badge VALUES (1);
      INSERT INTO parcel VALUES (0, 'Used Skis'), ${rows(400, (n) => `${n}, 'Box ${n}'`)}`);
    app = await serve(database.source);
  });
  afterAll(async () => {
    await app?.stop();
    await database?.stop();
  });

  test('each chain of keys to a table is shown, and no path leads through a view', async () => {
    const text = await app.search('trip miles by depot');
    for (const join of ['trip.driver_id =', 'driver.depot_id =', 'trip.van_id =', 'van.depot_id ='])
      expect(text.split('Joins to further')[0]).toContain(join);
    expect(text).not.toContain('trip_miles_by_depot.');
  });

  test('`invoke`, which has no later call, finds a value that is past the first rows', async () => {
    using large = startSqlite(`CREATE TABLE guest (id integer PRIMARY KEY, name text);
      INSERT INTO guest VALUES ${rows(1500, (n) => `${n}, 'Guest ${n}'`)}, (2000, 'Wanjiru Oyelaran')`);
    const args = ['invoke', 'search', '{"query": "Wanjiru Oyelaran"}', '--config', 'tools.yaml'];
    const { stdout } = await runSluice(args, { files: { 'tools.yaml': configOf(large.source, TOOLS) } });
    expect(stdout).toContain("guest.name = 'Wanjiru Oyelaran'");
    expect(stdout).not.toContain('still being read');
  });

  test('an inferred join that the rows refute says so', () =>
    expect
      .poll(() => app.search('van badges'), PATIENCE)
      .toContain('van.badge_id = badge.id -- inferred, but no value matches'));

  test("a date's month is no stored name, and initials are not sought among many values", async () => {
    await expect.poll(() => app.search('trips by May'), PATIENCE).toContain("driver.surname = 'May'");
    expect(await app.search('trips in May 2031')).not.toContain("'May'");
    await expect.poll(() => app.search('parcels to the US'), PATIENCE).toContain("'Upper Slaughter'");
    expect(await app.search('parcels to the US')).not.toContain('Used Skis');
  });
});

describe.for(ENGINES)('$name', (engine) => {
  describe.skipIf(!engine.available)('values and joins', () => {
    let database: Awaited<ReturnType<typeof engine.start>>;
    let app: Awaited<ReturnType<typeof serve>>;
    beforeAll(async () => {
      database = await engine.start();
      await database.query(FERRIES.join(';\n'));
      app = await serve(database.source);
    });
    afterAll(async () => {
      await app?.stop();
      await database?.stop();
    });
    const shows = (ask, text) => expect.poll(ask, PATIENCE).toContain(text);

    test.for([
      ['sailings from cadiz', "port.name = 'Cádiz'\n"],
      ["passengers from ST JOHN'S", "port.name = 'St John''s'\n"],
      ['who booked suites?', "cabin_class.name = 'Suite'\n"],
      ['ports in the United States', "port.country = 'USA' -- similar"],
      ['bookings of Oyelaran', "passenger.name = 'Wanjiru Oyelaran' -- similar"],
    ])('a search for %s gives the stored value', ([query, line]) => shows(() => app.search(query), line));

    test('a description has lookup values, ranges, null shares, formats, JSON keys and constraints', async () => {
      await shows(() => app.describe('cabin_class'), "values 'Deck', 'Suite'");
      await shows(() => app.describe('sailing'), '1.25 to 19.25; 25% null');
      const text = await app.describe('sailing, dear_sailing');
      expect(text).toMatch(/relief_port_id .* always null/);
      expect(text).toMatch(/sails_on .* dates as text \(DD\/MM\/YYYY\)/);
      expect(text).toMatch(/berths .* numbers as text; from '5' to '100'/);
      expect(text).toContain('JSON keys meal.kind, pets[].name');
      expect(text).toMatch(/check \(?`?fare`? > 0/);
      expect(text).toMatch(/defined as select .*fare.* > 15/i);
      expect(text).not.toContain('Quay');
    });

    test('of two joins, the one that is named comes first, else the required one', async () => {
      await shows(
        () => app.search('sailings per port'),
        'Join path:\nsailing.home_port_id = port.id -- many-to-one\nOther joins of the same tables:\nsailing.relief_port_id = port.id -- many-to-one, always NULL',
      );
      expect(await app.search('sailings per relief port')).toContain('Join path:\nsailing.relief_port_id');
    });

    test('a bridge table is preferred to a shared parent, and a missing key is inferred', async () => {
      expect(await app.search('passengers per sailing')).toMatch(/Join path:\nbooking\..*\nbooking\./);
      expect(await app.search('passenger cabin class')).toContain(
        'passenger.cabin_class_id = cabin_class.id -- inferred, many-to-one, can be NULL',
      );
    });

    test('a path does not turn back through a parent that it has already joined', async () => {
      const path = /^Join path:\n(.* -- .*\n)+/m.exec(await app.search('passenger country, and the fare'))[0];
      expect(path.match(/ = port\./g)).toHaveLength(1);
      expect(path).toContain('booking.');
    });

    // DuckDB lets one process at a time open a file to write.
    test.skipIf(engine.name === 'duckdb')('a list of all values is never out of date', async () => {
      await database.query("UPDATE cabin_class SET name = 'Lounge' WHERE id = 2");
      expect(await app.describe('cabin_class')).not.toContain("values 'Deck', 'Suite'");
      await shows(() => app.describe('cabin_class'), "values 'Deck', 'Lounge'");
      expect(await app.search('Suite cabin')).not.toContain("'Suite'");
    });

    test.runIf(engine.name === 'sqlite')('with profile: false no row is read', async () => {
      await using plain = await serve({ ...database.source, profile: false });
      expect(`${await plain.search('cadiz')} ${await plain.describe('port')}`).not.toMatch(/Cádiz|Spain/);
    });

    test.runIf(/sqlite|postgres/.test(engine.name))('masked and hidden values are not found', async () => {
      await using guarded = await serve({
        ...database.source,
        hide: ['cabin_class'],
        mask: ['port.name', 'sailing.fare'],
      });
      await shows(() => guarded.search('Cadiz Spain Deck'), "port.country = 'Spain'");
      const texts = [
        await guarded.search('Cadiz Spain Deck'),
        await guarded.describe('port, sailing, dear_sailing'),
      ];
      expect(texts.join()).not.toMatch(/Cádiz|Deck|19\.25|> 15/);
    });

    test.runIf(engine.name === 'mariadb')('another database is searched only when it is named', async () => {
      await database.query('CREATE DATABASE archive; CREATE TABLE archive.wreck (depth integer)');
      await using fresh = await serve(database.source);
      expect(await fresh.search('wreck')).toMatch(/Nothing matches.*\narchive\./s);
      expect(await fresh.search('archive.wreck')).toMatch(/^archive\.wreck.*: depth/m);
      expect(await fresh.describe('archive.wreck')).toContain('depth int');
    });

    describe.runIf(engine.name === 'postgres')('on Postgres', () => {
      test('statistics speak for the rows of a large table that are not read', async () => {
        await database.query(`CREATE TABLE ping AS
          SELECT n, CASE WHEN n > 40000 THEN 'adrift' ELSE 'moored' END AS state FROM generate_series(1, 60000) n; ANALYZE ping`);
        await shows(() => app.describe('ping'), "state text; often 'moored', 'adrift'");
        expect(await app.describe('ping')).toMatch(/n integer; from about \d to (59\d{3}|60000)/);
      });

      test("a partitioned table has its key, and its partitions' foreign keys", async () => {
        await database.query(`CREATE TABLE toll (day date, paid_at integer) PARTITION BY RANGE (day);
          CREATE TABLE toll_a PARTITION OF toll DEFAULT; ALTER TABLE toll_a ADD FOREIGN KEY (paid_at) REFERENCES port`);
        expect(await app.describe('toll')).toContain(
          'paid_at integer -> port(id)\n  partitioned by RANGE (day)',
        );
        expect(await app.describe('port')).toContain('toll(paid_at)');
      });

      test('under row-level security, nothing that a caller is told depends on the rows of another', async () => {
        await database.query(`CREATE TABLE cargo (tenant text, goods text, tons integer);
          INSERT INTO cargo VALUES ('a', 'Timber', 1), ('a', 'Timber', 9), ('b', 'Saffron', 700);
          ALTER TABLE cargo ENABLE ROW LEVEL SECURITY;
          CREATE POLICY own ON cargo USING (tenant = current_setting('app.tenant'));
          CREATE ROLE shipper; GRANT SELECT ON cargo TO shipper; GRANT SELECT (id, country) ON port TO shipper; ANALYZE cargo`);
        await using issuer = await startIssuer();
        await using sluice = await serve(
          {
            ...database.source,
            role: 'shipper',
            settings: { 'app.tenant': { authService: 'staff', claim: 'tenant' } },
          },
          { authServices: { staff: issuer.service } },
        );
        const told = async (tenant) => {
          const request = { headers: { staff_token: await issuer.sign({ sub: 'one', tenant }) } };
          const texts = [
            await sluice.search('cargo of Saffron or Timber to Cadiz', request),
            await sluice.describe('cargo, port', request),
          ];
          return texts.join('\n').replace(/untrusted-\S+/g, '');
        };
        await shows(() => told('b'), "cargo.goods = 'Saffron'");
        const before = await told('a');
        expect(before).toContain("cargo.goods = 'Timber'");
        expect(before).toContain('cargo (~2 rows)');
        expect(before).not.toMatch(/'Saffron|700|Cádiz/);
        await database.query(
          "INSERT INTO cargo SELECT 'b', 'Salt', n FROM generate_series(1, 5000) n; ANALYZE cargo",
        );
        await expect.poll(() => told('a'), PATIENCE).toBe(before);
        await database.query('ALTER POLICY own ON cargo USING (false)');
        expect(await told('a')).not.toContain("'Timber'");
      });
    });
  });
});
