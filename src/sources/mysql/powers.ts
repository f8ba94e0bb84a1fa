/** Unlike the tables of information_schema, this includes what the login has through its roles. */
export const SHOW_GRANTS = 'SHOW GRANTS';

export const SUPERUSER = 'is a superuser';
export const FILE_ACCESS = "can read and write the server's files";

const POWERS: readonly (readonly [privileges: RegExp, power: string, onlyGlobally?: boolean])[] = [
  [/\b(ALL|SUPER|SYSTEM_VARIABLES_ADMIN|SHUTDOWN)\b/, SUPERUSER, true],
  [/\b(ALL|FILE)\b/, FILE_ACCESS, true],
  [/\b(ALL|CREATE USER)\b/, 'can create logins', true],
  [/\b(ALL|CREATE|ALTER|DROP)(,| PRIVILEGES|$)/, 'can create, alter or drop tables'],
  [/\b(ALL|INSERT|UPDATE|DELETE)\b/, 'can change rows'],
];

/** What the rows of SHOW GRANTS let a login do beyond reading. */
export function powersIn(rows: readonly object[]): string[] {
  const grants = rows.map((row) => /^GRANT (.+?) ON (\S+)/s.exec(String(Object.values(row)[0])) ?? []);
  return POWERS.filter(([wanted, , onlyGlobally]) =>
    grants.some(
      ([, privileges = '', object]) => wanted.test(privileges) && (!onlyGlobally || object === '*.*'),
    ),
  ).map(([, power]) => power);
}
