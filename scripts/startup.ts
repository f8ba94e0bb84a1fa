// What every start needs. The build has each module import this, so that it is one chunk and not eighty.
import '../src/auth/identify.js';
import '../src/catalog/service.js';
import '../src/catalog/watch.js';
import '../src/core/dsn.js';
import '../src/core/pool.js';
import '../src/core/tunnel.js';
import '../src/mcp/dispatcher.js';
import '../src/server/bindings.js';
import '../src/server/options.js';
import '../src/server/stdio.js';
import '../src/sources/postgres/index.js';
import '../src/sources/sqlite/index.js';
import '../src/sql/access-fields.js';
import '../src/sql/concealment.js';
import '../src/sql/fixed-tool.js';
import '../src/sql/free-form-tool.js';
import '../src/sql/source-fields.js';
