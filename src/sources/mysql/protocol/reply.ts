import { type Fault, parseFault } from '../errors.js';
import type { Command } from './commands.js';
import { integerSize, readInteger } from './packet-stream.js';

export interface Prepared {
  readonly id: number;
  readonly parameters: number;
}

const [OK, LOCAL_FILE, EOF, ERROR] = [0x00, 0xfb, 0xfe, 0xff];
const [IN_TRANSACTION, AUTOCOMMIT, MORE_RESULTS, CURSOR_EXISTS] = [0x01, 0x02, 0x08, 0x40];
/** A row can start with EOF's byte too, but is then longer. */
const MAX_EOF_LENGTH = 8;
const UPDATE_COUNTS = /Rows matched: (\d+) +Changed: (\d+)/;

/** The server's answer to one command, read packet by packet. */
export class Reply {
  done = false;
  fault: Fault | undefined;
  affected = 0;
  /** Of an UPDATE's `affected`, the rows that had the new values already. */
  unchanged: number | undefined;
  warnings = 0;
  prepared: Prepared | undefined;
  /** Whether a result set came, even an empty one. */
  hasResult = false;
  /** Whether it left the session with autocommit on and no transaction open. */
  isAutocommitting = false;
  /** Whether the server holds the rows until they are fetched. */
  hasCursor = false;
  /** Bytes of the rows that came after the result was full. */
  discarded = 0;
  /** Set once we have had the statement stopped, since its result was full. */
  stopped = false;
  #expects: 'result' | 'columns' | 'rows' | 'definitions';
  #definitionLists = 0;

  constructor(private readonly command: Command) {
    this.#expects = command.fetches ? 'rows' : 'result';
  }

  get succeeded(): boolean {
    return this.done && !this.fault;
  }

  /** Whether the packet of this length, or one that has reached it so far, is to be read. */
  wants(length: number): boolean {
    if (this.#expects !== 'rows' || this.command.reader?.admits(length)) return true;
    this.discarded += length;
    return false;
  }

  read(packet: Buffer, start: number, end: number): void {
    const { reader } = this.command;
    const first = packet[start];
    const isEof = first === EOF && end - start <= MAX_EOF_LENGTH;
    if (first === ERROR) {
      // An error packet has no count of warnings, so there may be some.
      if (this.stopped) this.warnings++;
      else this.fault = parseFault(packet, start, end);
      this.done = true;
    } else if (this.#expects === 'rows') {
      if (isEof) this.#endResult(packet.readUInt16LE(start + 3), packet.readUInt16LE(start + 1));
      else if (this.wants(end - start)) reader?.read(packet, start, end);
    } else if (this.#expects === 'columns') {
      if (isEof) {
        this.done = this.hasCursor = (packet.readUInt16LE(start + 3) & CURSOR_EXISTS) !== 0;
        this.hasResult = true;
        reader?.startRows(this.hasCursor);
        this.#expects = 'rows';
      } else reader?.addColumn(packet, start, end);
    } else if (this.#expects === 'definitions') this.done = isEof && --this.#definitionLists === 0;
    else if (first === LOCAL_FILE) throw new Error('the server asked for a local file');
    else if (first !== OK) this.#expects = 'columns';
    else if (this.command.prepares) this.#readPrepared(packet, start);
    else this.#readOk(packet, start, end);
  }

  #readPrepared(packet: Buffer, start: number): void {
    const [columns, parameters] = [packet.readUInt16LE(start + 5), packet.readUInt16LE(start + 7)];
    this.prepared = { id: packet.readUInt32LE(start + 1), parameters };
    this.#definitionLists = Math.sign(columns) + Math.sign(parameters);
    this.#expects = 'definitions';
    this.done = this.#definitionLists === 0;
  }

  #readOk(packet: Buffer, start: number, end: number): void {
    this.affected += readInteger(packet, start + 1);
    const insertId = start + 1 + integerSize(packet[start + 1] as number);
    const status = insertId + integerSize(packet[insertId] as number);
    const [, matched, changed] = UPDATE_COUNTS.exec(packet.toString('latin1', status + 4, end)) ?? [];
    if (matched) this.unchanged = Number(matched) - Number(changed);
    this.#endResult(packet.readUInt16LE(status), packet.readUInt16LE(status + 2));
  }

  #endResult(status: number, warnings: number): void {
    this.warnings += warnings;
    this.isAutocommitting = (status & (IN_TRANSACTION | AUTOCOMMIT)) === AUTOCOMMIT;
    this.#expects = 'result';
    this.done = (status & MORE_RESULTS) === 0;
  }
}
