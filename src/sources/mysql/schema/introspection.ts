import type { Call } from '../../../core/call.js';
import type { TableName } from '../../../sql/access/concealment.js';
import { ifUnanswerable } from '../../../sql/errors.js';
import { catalogueRows, detailsReader } from '../../../sql/schema/catalogue.js';
import type { CatalogueRow } from '../../../sql/schema/catalogue-rows.js';
import type { Introspection, LoginReview } from '../../../sql/schema/model.js';
import { operatorStatement, type SqlStatement } from '../../../sql/statement.js';
import { unquoted } from '../../../sql/text/tokens.js';
import type { MysqlSource } from '../capability.js';
import { backticked } from '../dialect.js';
import { namedQuery } from '../named-query.js';
import { powersIn, SHOW_GRANTS } from '../powers.js';
import { mysqlTokens } from '../statement-kinds.js';
import { explain } from '../tuning/explain.js';
import { batchedRows } from './batched-rows.js';
import constraints from './constraints.sql';
import details from './details.sql';
import indexes from './indexes.sql';
import { readSchema } from './read-schema.js';

/** The reserved words that are likely to be met as names. */
const RESERVED = new Set(
  `add all and as asc before between both by call cascade case change character check column condition constraint
   create cross current_date current_time current_user cursor database dec decimal default delete desc describe
   distinct div double drop each else empty exists exit explain false fetch float for force foreign from function
   generated get grant group groups having if ignore in index inner insert int integer interval into is join key
   keys kill lag lead leading leave left library like limit lines load lock long loop manual match mod natural not
   null of on option or order out outer over parallel partition precision primary procedure purge qualify range
   rank read reads real references release rename repeat replace require restrict return right row row_number rows
   schema select set show signal sql ssl system table then to trigger true union unique unlock update usage use
   using values virtual when where while window with write`.split(/\s+/),
);

const spell = (name: string): string =>
  /^[a-z_]\w*$/i.test(name) && !RESERVED.has(name.toLowerCase()) ? name : backticked(name);

const about = (sql: string, { schema, name }: TableName): SqlStatement =>
  operatorStatement(sql, [schema, name]);

export function introspect(database: MysqlSource): Introspection {
  const { fullCatalogue, readOnlyBy } = database.flavor;
  // MindsDB's catalogue has tables and columns alone.
  const hasKeys = readOnlyBy !== 'guard';
  return {
    readDetails: detailsReader(database, {
      ...(hasKeys && { indexes: (table, call) => batchedRows(database, about(indexes, table), call) }),
      ...(fullCatalogue && { constraints: (table, call) => readConstraints(database, table, call) }),
      details: (table, call) => readColumnDetails(database, table, call),
    }),
    readSchema: (call, others = []) => readSchema(database, others, call),
    truncate: (column, length) => `LEFT(${column}, ${length})`,
    spell,
    unknownName: [/Table '(?<table>.+)' doesn't exist/, /Unknown column '(?<column>.+?)' in '/],
    explain: (statement, call, { analyze }) => explain(database, statement, call, analyze),
    ...(fullCatalogue && {
      // Compiling writes nothing, but read-only mode refuses even that for a statement that would.
      checkStatement: (statement, call) => database.compile(statement, { ...call, access: 'write' }),
      reviewLogin: (call) => reviewLogin(database, call),
    }),
  };
}

/** MySQL has listed CHECK constraints since 8.0.16. */
async function readConstraints(
  database: MysqlSource,
  { schema, name }: TableName,
  call: Call,
): Promise<CatalogueRow[]> {
  return (
    (await batchedRows(database, namedQuery(constraints, { schema, name }), call).catch(ifUnanswerable)) ?? []
  );
}

async function readColumnDetails(
  database: MysqlSource,
  table: TableName,
  call: Call,
): Promise<CatalogueRow[]> {
  const rows = await batchedRows(database, about(details, table), call);
  return rows.map((row) => {
    const type = String(row.column_type);
    const labels = type.startsWith('enum(') ? mysqlTokens(type).filter(({ kind }) => kind === 'string') : [];
    return { ...row, allowed_values: labels.map(unquoted) };
  });
}

async function reviewLogin(database: MysqlSource, call: Call): Promise<LoginReview> {
  const [{ login, own } = {}] = await catalogueRows(
    database,
    'SELECT CURRENT_USER() AS login, DATABASE() AS own',
    [],
    call,
  );
  return {
    login: String(login),
    powers: powersIn(await catalogueRows(database, SHOW_GRANTS, [], call)),
    narrowLoginSql: `CREATE USER sluice_reader IDENTIFIED BY '<a password>';
GRANT SELECT, SHOW VIEW ON ${own ? spell(String(own)) : '<database>'}.* TO sluice_reader;`,
  };
}
