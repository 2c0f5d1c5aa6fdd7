import { loadModule, parseSync } from 'libpg-query';
import { isRecord } from '../../sdk/index.js';
import { type Matcher, type Reading, rememberLast, textMatcher, yesIf } from '../situation.js';

const LONGEST = 100_000;

/** The parts of PostgreSQL's syntax tree that only read. Any other part makes a query more than that. */
const READING_NODES = new Set(
  `SelectStmt ResTarget ColumnRef A_Star A_Const A_Expr A_ArrayExpr A_Indirection A_Indices String Integer Float Boolean
  BitString List RangeVar RangeSubselect RangeFunction JoinExpr SubLink BoolExpr NullTest BooleanTest CaseExpr CaseWhen
  CoalesceExpr MinMaxExpr RowExpr TypeCast CollateClause FuncCall NamedArgExpr SortBy WindowDef GroupingSet GroupingFunc
  CommonTableExpr SQLValueFunction ParamRef`.split(/\s+/),
);

const PURE_FUNCTIONS = new Set(
  `count sum avg min max bool_and bool_or every array_agg string_agg group_concat json_agg jsonb_agg json_object_agg
  jsonb_object_agg stddev stddev_pop stddev_samp variance var_pop var_samp corr mode percentile_cont percentile_disc
  row_number rank dense_rank percent_rank cume_dist ntile lag lead first_value last_value nth_value
  abs ceil ceiling floor round trunc sign mod div power sqrt exp ln log log10 pi ifnull iif total typeof format printf
  length char_length character_length octet_length lower upper initcap trim btrim ltrim rtrim left right lpad rpad substr
  substring position strpos instr replace translate reverse concat concat_ws split_part starts_with overlay md5 ascii chr
  regexp_match regexp_matches regexp_replace regexp_split_to_array like_escape similar_to_escape
  now age date time datetime strftime date_part date_trunc extract make_date make_interval timezone overlaps
  date_bin date_format julianday year month day pg_size_pretty pg_typeof to_tsvector to_tsquery plainto_tsquery ts_rank
  version current_database current_schema jsonb_pretty json_extract_path_text jsonb_extract_path_text jsonb_each_text json_each_text
  to_char to_date to_number to_timestamp
  array_length array_position array_to_string string_to_array cardinality unnest generate_series
  to_json to_jsonb row_to_json json_build_object jsonb_build_object json_build_array jsonb_build_array json_extract
  json_array_length jsonb_array_length json_array_elements jsonb_array_elements json_array_elements_text
  jsonb_array_elements_text json_each jsonb_each json_object_keys jsonb_object_keys json_typeof jsonb_typeof`.split(
    /\s+/,
  ),
);

const isList = (value: unknown): value is unknown[] => Array.isArray(value);

/** The names in a list such as that of `pg_catalog.count`. */
const namesOf = (list: unknown): unknown[] =>
  (isList(list) ? list : []).map((part) => isRecord(part) && isRecord(part.String) && part.String.sval);

/** Every node of a tree, with its type where the tree gives one. */
function nodesOf(tree: unknown): [string, Record<string, unknown>][] {
  const found: [string, Record<string, unknown>][] = [];
  const left = [tree];
  for (let part = left.pop(); part !== undefined; part = left.pop()) {
    for (const [key, child] of Object.entries(part ?? {})) {
      if (isRecord(child)) found.push([key, child]);
      if (typeof child === 'object' && child !== null) left.push(child);
    }
  }
  return found;
}

/** The columns that the functions in a FROM are sure to have, by the name under which their rows go. */
function functionColumnsOf(nodes: ReturnType<typeof nodesOf>): Map<unknown, Set<unknown>> {
  const columns = new Map<unknown, Set<unknown>>();
  for (const [type, { alias, functions }] of nodes) {
    if (type !== 'RangeFunction') continue;
    const { aliasname, colnames } = isRecord(alias) ? alias : ({} as Record<string, unknown>);
    const names = aliasname
      ? [aliasname]
      : nodesOf(functions).map(([, node]) => namesOf(node.funcname).at(-1));
    // No built-in function is called "key" or "value". A name that is used twice is sure of nothing.
    for (const name of names.filter(Boolean))
      columns.set(name, new Set(['key', 'value', ...(columns.has(name) ? [] : namesOf(colnames))]));
  }
  return columns;
}

function onlyReads(tree: unknown): boolean {
  const nodes = nodesOf(tree);
  // PostgreSQL reads `x.name` as the call `name(x)` where x has no such column, and x can be a function's value.
  const functionColumns = functionColumnsOf(nodes);
  return nodes.every(([type, node]) => {
    if (node.intoClause || node.lockingClause) return false;
    if (type === 'A_Indirection') return !namesOf(node.indirection).some(Boolean);
    if (type === 'ColumnRef') {
      const [column, ...owners] = namesOf(node.fields).reverse();
      return column === false || owners.every((owner) => functionColumns.get(owner)?.has(column) ?? true);
    }
    if (type !== 'FuncCall') return !/^[A-Z]/.test(type) || READING_NODES.has(type);
    const [name, schema = 'pg_catalog', more] = namesOf(node.funcname).reverse();
    return schema === 'pg_catalog' && more === undefined && PURE_FUNCTIONS.has(String(name));
  });
}

const QUOTED = /'[^']*'|"[^"]*"/g;
// SQL Server needs no semicolon, so to it "select 1 delete from t" is two statements. To Oracle, "s.nextval" writes.
const WRITES_ELSEWHERE = /(?<![a-z_])(?:delete|update|insert|exec|execute|shutdown|nextval)(?![a-z_])/i;

/** Whether every database finds the same strings and names in it, and no comment. `bare` has a quote in place of each. */
function readsAlike(sql: string, bare: string): boolean {
  if (/[\\\0]|'''|"""/.test(sql) || /--|\/[*/]|[#`]|\$(?!\d)|\bn?q'/i.test(bare)) return false;
  // To SQLite and SQL Server a bracket opens a name, in which a quote is no quote.
  return !bare.includes('[') || !sql.match(QUOTED)?.some((text) => text.includes(']'));
}

export const readsOnly = rememberLast((sql): Reading => {
  if (sql.length > LONGEST) return 'unreadable';
  const bare = sql.replace(QUOTED, "'");
  if (!readsAlike(sql, bare)) return 'unreadable';
  try {
    const { stmts = [] } = parseSync(sql);
    const isOneQuery = stmts.length === 1 && 'SelectStmt' in (stmts[0]?.stmt ?? {});
    return yesIf(isOneQuery && !WRITES_ELSEWHERE.test(bare) && onlyReads(stmts));
  } catch {
    return 'unreadable';
  }
});

export async function create(): Promise<Matcher> {
  await loadModule();
  return textMatcher(readsOnly, (sql) => {
    // A query does not get past a restriction by doing more than read.
    const reading = readsOnly(sql);
    return reading === 'no' && /\bselect\b/i.test(sql) ? 'unreadable' : reading;
  });
}
