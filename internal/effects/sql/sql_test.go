package sql

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/handrail/handrail/event"
)

// Each want lists the distinct effects as "class resource undo".
var effectTests = []struct{ text, want string }{
	{"", ""},
	{"-- DROP TABLE users", ""},
	{"SELECT 1", "read  reversible"},
	{"select a from t, u join v on 1 where extract(year from d) = 1", "read t reversible; read u reversible; read v reversible"},
	{"WITH w AS (SELECT * FROM t) SELECT * FROM w FOR UPDATE", "read t reversible"},
	{"SELECT 'DROP TABLE x; DELETE FROM y' FROM t /* ; TRUNCATE z */", "read t reversible"},
	{`SELECT 'it\'s; DROP TABLE x' FROM t`, "read t reversible; read  reversible"},
	{"SELECT truncate(price, 2) FROM t", "read t reversible"},
	{"EXPLAIN DELETE FROM t", "read t reversible"},
	{"EXPLAIN (ANALYZE) DELETE FROM t", "read  reversible; delete t irreversible"},
	{"INSERT INTO t (a) VALUES (1) ON CONFLICT (a) DO UPDATE SET a = 2", "write t costly"},
	{"INSERT INTO t VALUES (1) ON DUPLICATE KEY UPDATE a = 2", "write t costly"},
	{"CREATE TABLE t (a int REFERENCES u ON DELETE CASCADE)", "write t costly"},
	{"CREATE FUNCTION f() RETURNS void AS $$ DELETE FROM t; $$ LANGUAGE sql", "write f costly"},
	{"CREATE OR REPLACE TABLE t AS SELECT 1", "write t irreversible"},
	{"UPDATE t SET a = 1 WHERE id = 7", "write t costly"},
	{"UPDATE t SET a = (SELECT b FROM u WHERE c = 1)", "write t irreversible"},
	{"DELETE FROM t WHERE 1=1 AND a = 2", "delete t costly"},
	{"DELETE FROM t WHERE deleted_at IS NOT NULL", "delete t costly"},
	{"DELETE FROM t WHERE a BETWEEN 1 AND 5", "delete t costly"},
	{"DELETE FROM t WHERE 1 = 0", "delete t costly"},
	{"DELETE t FROM t JOIN u ON t.a = u.a", "delete t costly"},
	{"DELETE FROM t", "delete t irreversible"},
	{"DELETE FROM t -- WHERE a = 1", "delete t irreversible"},
	{"DELETE FROM t WHERE a = 2 OR ('x' = 'x')", "delete t irreversible"},
	{"DELETE FROM t WHERE NOT false RETURNING a", "delete t irreversible"},
	{"DELETE FROM t WHERE a = a", "delete t irreversible"},
	{"DELETE FROM t WHERE name LIKE '%'", "delete t irreversible"},
	{"DELETE FROM t WHERE id > 0", "delete t irreversible"},
	{"WITH d AS (DELETE FROM t RETURNING *) SELECT * FROM d WHERE a = 1", "read  reversible; delete t irreversible"},
	{"TRUNCATE a, b", "delete a irreversible; delete b irreversible"},
	{`DROP TABLE IF EXISTS public."Order Items", b`, "delete public.Order Items irreversible; delete b irreversible"},
	{"DROP TABLE `shop`.`orders`", "delete shop.orders irreversible"},
	{"DROP TABLE [dbo].[orders]", "delete dbo.orders irreversible"},
	{"DROP/**/TABLE/**/t", "delete t irreversible"},
	{"DROP INDEX i", "delete i costly"},
	{"ALTER TABLE t ADD a int, DROP b", "delete t irreversible"},
	{"ALTER TABLE t ALTER a DROP NOT NULL", "write t costly"},
	{"# tidy up\nDELETE FROM t WHERE a = 1", "delete t costly"},
	{"GRANT DELETE, UPDATE ON t TO bob", "grant bob costly"},
	{"ALTER USER bob WITH SUPERUSER", "grant bob costly"},
	{"COPY t TO PROGRAM 'gzip -c'", "read t reversible; execute gzip irreversible"},
	{`\copy t from 'rows.csv' csv`, "write t costly; read rows.csv reversible"},
	{"SELECT a FROM t INTO OUTFILE '/srv/a'", "read t reversible; write /srv/a costly"},
	{"SELECT pg_read_file('/srv/a')", "read  reversible; read /srv/a reversible"},
	{"DO $$ BEGIN DROP TABLE t; END $$", "unknown  costly; delete t irreversible"},
	{"CALL tidy()", "unknown  costly"},
	{".tables\nDROP TABLE t", "read  reversible; delete t irreversible"},
	{`\! make`, "execute make irreversible; unknown  costly"},
}

func summary(effects []event.Effect) []string {
	var all []string
	for _, e := range effects {
		if line := fmt.Sprint(e.Class, " ", e.Resource, " ", e.Undo); !slices.Contains(all, line) {
			all = append(all, line)
		}
	}
	return all
}

func TestEffects(t *testing.T) {
	for _, tt := range effectTests {
		if got := strings.Join(summary(Effects(tt.text)), "; "); got != tt.want {
			t.Errorf("%s\n got %s\nwant %s", tt.text, got, tt.want)
		}
	}
}

func TestStatementThatOnlySomeDialectsSee(t *testing.T) {
	for _, text := range []string{
		`SELECT '\'; DROP TABLE t; --'`,
		`SELECT '\''; DROP TABLE t; --'`,
		`SELECT E'\''; DROP TABLE t; --'`,
		"SELECT 1 /*!50000 ; DROP TABLE t */",
		"SELECT 1 /* /* */ ' */; DROP TABLE t; --'",
		"SELECT 1--1; DROP TABLE t",
		"SELECT 1 -- x\r; DROP TABLE t",
		"SELECT 1 # '\n; DROP TABLE t; -- '",
		"SELECT a/*'*/; DROP TABLE t; --'",
		"SELECT 1 =--'\n1; DROP TABLE t; --'",
		"SELECT [a']; DROP TABLE t; --'",
		"SELECT 1\x00; DROP TABLE t",
		"SELECT 1 DROP TABLE t",
	} {
		if got := summary(Effects(text)); !slices.Contains(got, "delete t irreversible") {
			t.Errorf("%q: got %q", text, got)
		}
	}
}

func TestEffectDescribesStatement(t *testing.T) {
	e := Effects("SELECT 1;\n drop database shop ;")[1]
	if e.Content != "drop database shop" || e.Via != "DROP DATABASE" || e.Reach != event.All || e.Detail == "" || e.Instead == "" {
		t.Errorf("got %+v", e)
	}
}

func TestIs(t *testing.T) {
	for want, texts := range map[bool][]string{
		true: {
			"select * from t", "SELECT 1", "select a, b from t x where a = 1", "select count(*)>0 from t", "select distinct t.a from t",
			"-- note\nDELETE FROM t", "drop table users", "BEGIN; UPDATE t SET a=1", "with w as (select 1) select * from w",
			"insert into t values (1)", "TRUNCATE logs", "GRANT ALL ON t TO bob", "SHOW TABLES", "select `a` from `t`",
		},
		false: {
			"", "select a gift from the shop", "select committee report", "delete from my calendar", "update on the budget", "drop shipping",
			"create table of contents in word", "insert coin", "with love from Paris", "grant application deadline", "show me flights",
			"drop table tennis lessons", "delete emails from bob", "call mum", "copy files from laptop",
		},
	} {
		for _, text := range texts {
			if Is(text) != want {
				t.Errorf("Is(%q) = %v", text, !want)
			}
		}
	}
}

func FuzzEffects(f *testing.F) {
	for _, tt := range effectTests {
		f.Add(tt.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		Is(text)
		Words(text)
		for _, e := range Effects(text) {
			if e.Kind == event.Table && e.Content == "" || e.Undo == event.Irreversible && (e.Detail == "" || e.Instead == "") {
				t.Errorf("incomplete effect %+v", e)
			}
		}
		if got := summary(Effects("DROP TABLE t;" + text)); !slices.Contains(got, "delete t irreversible") {
			t.Errorf("what follows a statement hid it: %q", got)
		}
	})
}

func BenchmarkEffects(b *testing.B) {
	for _, n := range []int{1, 100, 1000} {
		text := strings.Repeat("UPDATE orders SET paid = true WHERE id = 7 AND total > 0;", n)
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				Effects(text)
			}
		})
	}
}
