use super::*;
use crate::source::strings::literal::StringLiteral;

/// Each edit as `old => new`.
fn edits_in(sql: &str, placeholders: &[Range<usize>], dialects: &[Dialect]) -> Vec<String> {
    let found = mutants(sql, placeholders, dialects);
    assert!(found.unparsed.is_empty(), "{sql}");
    let describe = |mutant: &SqlMutant| {
        let edit = &mutant.edit;
        format!(
            "{} => {}",
            &sql[edit.range.clone()],
            edit.replacement_in(sql)
        )
    };
    found.mutants.iter().map(describe).collect()
}

fn edits(sql: &str) -> Vec<String> {
    edits_in(sql, &[], &Dialect::ALL)
}

fn edits_of_template(template: &str) -> Vec<String> {
    let literal = StringLiteral::read(&format!("\"{template}\"")).unwrap();
    edits_in(template, &literal.as_template().placeholders, &Dialect::ALL)
}

#[test]
fn each_condition_is_neutralised_with_its_parameters() {
    assert_eq!(
        edits("SELECT id FROM s WHERE token = ?1 AND revoked = 0"),
        [
            "token = ?1 => (token = ?1 OR 1 = 1)",
            "AND => OR",
            "revoked = 0 => (revoked = 0 OR 1 = 1)"
        ]
    );
}

#[test]
fn a_side_of_an_or_admits_no_row_and_keywords_keep_their_case() {
    assert_eq!(
        edits("select * from t where (a is null or a > $1)"),
        [
            "(a is null or a > $1) => ((a is null or a > $1) or 1 = 1)",
            "a is null => (a is null and 1 = 0)",
            "is null => is not null",
            "or => and",
            "a > $1 => (a > $1 and 1 = 0)",
            "> => >=",
        ]
    );
}

#[test]
fn the_and_of_a_between_or_a_case_joins_no_conditions() {
    assert_eq!(
        edits("SELECT CASE WHEN b >= 1 AND c THEN 1 END FROM t HAVING a BETWEEN ? AND 9"),
        [
            ">= => >",
            "a BETWEEN ? AND 9 => (a BETWEEN ? AND 9 OR 1 = 1)",
            "a BETWEEN ? AND 9 => (a > ? AND a <= 9)",
            "a BETWEEN ? AND 9 => (a >= ? AND a < 9)",
        ]
    );
}

#[test]
fn conditions_that_the_database_needs_as_they_are_stay() {
    assert_eq!(edits("SELECT a FROM t WHERE 1 = 1"), [""; 0]);
    assert_eq!(
        edits("SELECT a FROM t WHERE t MATCH ?1 AND b = 1"),
        ["b = 1 => (b = 1 OR 1 = 1)"]
    );
    assert_eq!(
        edits("INSERT INTO t VALUES ($1) ON CONFLICT (a) WHERE live DO NOTHING"),
        [" ON CONFLICT (a) WHERE live DO NOTHING => "]
    );
    assert_eq!(
        edits(
            "WITH RECURSIVE n(i) AS (SELECT 1 UNION SELECT i + 1 FROM n WHERE i < 9) SELECT i FROM n"
        ),
        ["< => <="]
    );
}

#[test]
fn sort_keys_are_flipped_and_all_but_the_last_are_dropped() {
    assert_eq!(
        edits("SELECT DISTINCT a FROM t ORDER BY a DESC NULLS LAST, b"),
        [
            "DISTINCT  => ",
            "a DESC NULLS LAST,  => ",
            "DESC => ASC",
            "b => b DESC"
        ]
    );
    assert_eq!(
        edits("SELECT DISTINCT ON (a) a FROM t ORDER BY a, b"),
        ["DISTINCT ON (a)  => ", "a => a DESC", "b => b DESC"]
    );
}

#[test]
fn counts_change_in_a_way_that_the_dialect_takes() {
    assert_eq!(
        edits("SELECT a FROM t LIMIT 50 OFFSET 10"),
        ["50 => 51", "10 => 11"]
    );
    assert_eq!(edits("SELECT a FROM t LIMIT 1"), [""; 0]);
    assert_eq!(
        edits("SELECT a FROM t LIMIT $1 OFFSET $2"),
        [
            "$1 => $1 + CAST(1 AS BIGINT)",
            "$2 => $2 * CAST(0 AS BIGINT)"
        ]
    );
    let sql = "SELECT a FROM t LIMIT ?, ?";
    assert_eq!(
        edits_in(sql, &[], &[Dialect::Sqlite]),
        ["? => ? * 0", "? => ? + 1"]
    );
    assert_eq!(edits(sql), [""; 0]);
}

#[test]
fn joins_are_swapped_where_that_can_change_the_rows() {
    assert_eq!(
        edits("SELECT 1 FROM a LEFT OUTER JOIN b USING (x) JOIN c USING (y) CROSS JOIN d"),
        ["LEFT OUTER JOIN => INNER JOIN", "JOIN => LEFT JOIN"]
    );
    assert_eq!(
        edits("SELECT 1 FROM a JOIN bills b USING (x) WHERE b.paid"),
        ["b.paid => (b.paid OR 1 = 1)"]
    );
}

#[test]
fn a_changed_call_keeps_its_column_name_and_its_parameters() {
    assert_eq!(
        edits("SELECT MAX(a), COALESCE(SUM(b), 0) AS total, COALESCE(c, $1) AS d FROM t"),
        [
            "MAX(a) => MIN(a) AS max",
            "COALESCE(SUM(b), 0) => SUM(b)",
            "COALESCE(c, $1) => CASE WHEN 1 = 1 THEN c ELSE $1 END",
        ]
    );
}

#[test]
fn edits_that_postgresql_would_reject_or_rename_are_left_out_or_named() {
    let postgres = |sql| edits_in(sql, &[], &[Dialect::Postgres]);
    for sql in [
        "SELECT 1 FROM a FULL JOIN b ON a.x = b.x AND b.paid",
        "SELECT COALESCE(a, 0) FROM t GROUP BY COALESCE(a, 0)",
    ] {
        assert_eq!(postgres(sql), [""; 0]);
    }
    assert_eq!(
        postgres("UPDATE t SET due_at = due_at + $1"),
        ["due_at + $1 => CASE WHEN 1 = 1 THEN due_at ELSE due_at + $1 END"]
    );
    assert_eq!(
        postgres("SELECT COALESCE(SUM(a), 0)::bigint FROM t"),
        ["COALESCE(SUM(a), 0)::bigint => SUM(a)::bigint AS coalesce"]
    );
}

#[test]
fn assignments_are_neutralised_and_their_arithmetic_changes() {
    assert_eq!(
        edits("UPDATE t SET paid = 1, total = total + :cents, age = now() - born"),
        [
            "1 => paid",
            "total + :cents => CASE WHEN 1 = 1 THEN total ELSE total + :cents END",
            "total +  => ",
            "+ => -",
            "now() - born => age",
        ]
    );
}

#[test]
fn an_upsert_names_its_table_and_can_ignore_the_conflict() {
    assert_eq!(
        edits(
            "INSERT INTO app.t (a) VALUES ($1) ON CONFLICT (a) DO UPDATE SET b = 1, c = excluded.c"
        ),
        [
            "1 => t.b",
            "c = excluded.c => c = excluded.c WHERE 1 = 0",
            "excluded.c => t.c"
        ]
    );
    assert_eq!(
        edits("INSERT OR IGNORE INTO t VALUES (?)"),
        ["INSERT OR IGNORE => INSERT"]
    );
    assert_eq!(
        edits("INSERT INTO `t` VALUES (?) ON DUPLICATE KEY UPDATE b = 2"),
        ["2 => `t`.b"]
    );
}

#[test]
fn only_edits_that_choose_the_rows_of_a_write_may_widen_it() {
    let widens = |sql: &str| -> Vec<bool> {
        let found = mutants(sql, &[], &Dialect::ALL);
        found
            .mutants
            .iter()
            .map(|mutant| mutant.may_widen_write)
            .collect()
    };
    assert_eq!(widens("UPDATE t SET a = 1 WHERE b = 2"), [false, true]);
    assert_eq!(
        widens("WITH o AS (SELECT id FROM t WHERE old) DELETE FROM t USING o"),
        [true]
    );
    assert_eq!(widens("SELECT a FROM t WHERE b = 2 FOR UPDATE"), [false]);
    assert_eq!(widens(" AND b = 2"), [true]);
}

#[test]
fn the_fixed_parts_of_a_template_are_edited() {
    assert_eq!(
        edits_of_template(
            "SELECT {columns} FROM t WHERE a = '{}' {filter} ORDER BY {key} {direction}"
        ),
        ["a = '{}' => (a = '{}' OR 1 = 1)"]
    );
    assert_eq!(
        edits_of_template("DELETE FROM {} WHERE {condition}"),
        [""; 0]
    );
}

#[test]
fn a_script_is_read_statement_by_statement() {
    let script =
        "-- größe\r\nCREATE TABLE t (a INT CHECK (a > 0));\r\nUPDATE t SET é = 2; SELECT ) FROM t;";
    let found = mutants(script, &[], &Dialect::ALL);
    assert_eq!(found.mutants.len(), 1);
    assert!(found.mutants[0].edit.apply(script).contains("SET é = é;"));
    assert_eq!(&script[found.unparsed[0].clone()], "SELECT ) FROM t");
}

#[test]
fn prose_is_not_sql() {
    for text in [
        "select a file from the list where needed",
        "Delete from the cart where count > 1",
        "UPDATE failed, since the user isn't set",
        "AND so on",
        "",
    ] {
        assert_eq!(
            mutants(text, &[], &Dialect::ALL),
            SqlMutants::default(),
            "{text}"
        );
    }
}

#[test]
fn no_statement_with_words_cut_out_panics_or_loses_a_parameter() {
    let whole = "WITH q AS ( SELECT DISTINCT MAX ( a ) , COALESCE ( ? , 0 ) FROM t JOIN u ON a \
                 BETWEEN ? AND 2 ORDER BY a , ? LIMIT 2 , ? ) UPDATE t SET a = a + ? WHERE NOT ( a OR ? )";
    let words: Vec<&str> = whole.split_whitespace().collect();
    let mut tried = 0;
    for start in 0..words.len() {
        for length in 1..4 {
            let kept = [
                &words[..start],
                words.get(start + length..).unwrap_or_default(),
            ];
            let sql = kept.concat().join(" ");
            for mutant in mutants(&sql, &[], &[Dialect::Sqlite]).mutants {
                assert_eq!(
                    mutant.edit.apply(&sql).matches('?').count(),
                    sql.matches('?').count()
                );
                tried += 1;
            }
        }
    }
    assert!(tried > 100, "{tried}");
}
