export { openPostgres, transact } from './backend.js';
export { bindHome, setUp, takeTurn } from './identity.js';
export { connect } from './pool.js';
