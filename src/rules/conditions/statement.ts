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
  abs ceil ceiling floor round trunc sign mod div power sqrt exp ln log pi ifnull
  length char_length character_length octet_length lower upper initcap trim btrim ltrim rtrim left right lpad rpad substr
  substring position strpos instr replace translate reverse concat concat_ws split_part starts_with overlay md5 ascii chr
  regexp_match regexp_matches regexp_replace regexp_split_to_array like_escape similar_to_escape
  now age date time datetime strftime date_part date_trunc extract make_date make_interval timezone overlaps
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

function onlyReads(tree: unknown): boolean {
  const nodes = nodesOf(tree);
  // PostgreSQL reads `x.name` as the call `name(x)` where x has no such column, and x can be a function's value.
  const functionValues = nodes.flatMap(([type, { alias, functions }]) =>
    type === 'RangeFunction'
      ? [
          isRecord(alias) && alias.aliasname,
          ...nodesOf(functions).map(([, node]) => namesOf(node.funcname).at(-1)),
        ].filter(Boolean)
      : [],
  );
  return nodes.every(([type, node]) => {
    if (node.intoClause || node.lockingClause) return false;
    if (type === 'A_Indirection') return !namesOf(node.indirection).some(Boolean);
    if (type === 'ColumnRef')
      return !namesOf(node.fields)
        .slice(0, -1)
        .some((name) => functionValues.includes(name));
    if (type !== 'FuncCall') return !/^[A-Z]/.test(type) || READING_NODES.has(type);
    const [name, schema = 'pg_catalog', more] = namesOf(node.funcname).reverse();
    return schema === 'pg_catalog' && more === undefined && PURE_FUNCTIONS.has(String(name));
  });
}

export const readsOnly = rememberLast((sql): Reading => {
  // Other databases read comments, backslashes, and these ways of quoting differently.
  if (sql.length > LONGEST || /--|\/\*|[#\\`\0]|\$(?!\d)/.test(sql)) return 'unreadable';
  // To SQLite and SQL Server a bracket opens a name, in which a quote is no quote.
  if (/\[[^\]]*['"]/.test(sql.replace(/'[^']*'/g, (text) => (text.includes(']') ? text : ''))))
    return 'unreadable';
  try {
    const { stmts = [] } = parseSync(sql);
    return yesIf(stmts.length === 1 && 'SelectStmt' in (stmts[0]?.stmt ?? {}) && onlyReads(stmts));
  } catch {
    return 'unreadable';
  }
});

export async function create(): Promise<Matcher> {
  await loadModule();
  return textMatcher(readsOnly, readsOnly);
}
