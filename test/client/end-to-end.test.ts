import { startSluice } from '../support/sluice.js';
import { endToEndChecks } from './checks.js';

endToEndChecks(startSluice);
