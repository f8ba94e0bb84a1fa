// What every start needs. The build has each module import this, so that it is one chunk and not eighty.
import '../src/cli/main.js';
import '../src/core/dsn.js';
import '../src/core/pool.js';
import '../src/core/runtime.js';
import '../src/core/tunnel.js';
import '../src/sources/postgres/index.js';
import '../src/sources/sqlite/index.js';
import '../src/sql/access-fields.js';
import '../src/sql/concealment.js';
import '../src/sql/fixed-tool.js';
import '../src/sql/free-form-tool.js';
import '../src/sql/source-fields.js';
