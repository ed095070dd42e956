package shell

import (
	"cmp"
	"strings"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/effects/sql"
)

func databaseCommands() []Command {
	const postgres = "-h|--host= -p|--port= -U|--username= -d|--dbname= "
	const mysql = "-h|--host= -P|--port= -u|--user= -p|--password=? -D|--database= -S|--socket= "
	const frameworks = "rails|rake|artisan|manage.py|django-admin|django|mix|sequelize|sequelize-cli|typeorm|knex|flyway|liquibase|dbmate|goose|migrate|diesel|sqlx|drizzle-kit|alembic"
	wipes := does(dropsData().on("operands =database"))
	migrates := does(ordinary(event.Write, event.Table))
	return []Command{
		{Name: "psql|pgcli", Options: postgres + "-c|--command= -f|--file= -v|--set= -o|--output= -F=", SQL: "-c stdin", handle: sqlFiles},
		{Name: "mysql|mariadb|mycli", Options: mysql + "-e|--execute=", SQL: "-e stdin"},
		{Name: "sqlcmd", Options: "-S= -U= -P= -d= -Q|-q= -f|-i=", SQL: "-Q stdin", handle: sqlFiles},
		{Name: "clickhouse-client|clickhouse|cqlsh|cockroach|snowsql|trino", Options: "-h|--host= -q|--query|-e|--execute= -f|--file=", SQL: "-q stdin", handle: sqlFiles},
		{Name: "sqlite3|sqlite|duckdb", Options: "-cmd|-c= -init= -separator= -header -column -csv -json -line -batch -readonly", handle: sqlite},
		{Name: "dropdb|dropuser", Options: postgres, Effects: does(dropsData().all())},
		{Name: "createdb|createuser", Options: postgres, Effects: migrates},
		{Name: "pg_dump|pg_dumpall", Options: postgres + "-f|--file= -F= -t=", Effects: does(overwrites("-f"), ordinary(event.Read, event.Table).all())},
		{Name: "mysqldump|mongodump|mongoexport", Options: mysql, Effects: does(ordinary(event.Read, event.Table).all())},
		{Name: "pg_restore", Options: postgres + "-c|--clean -l|--list", DryRun: "-l", Effects: does(costly(event.Write, event.Table).on("-d"), dropsData().on("-d").when("-c"))},
		{Name: "mongorestore|mongoimport", Effects: does(costly(event.Write, event.Table), dropsData().when("--drop"))},
		{Name: "mysqladmin", Options: mysql, Effects: does(dropsData().all().when("drop"), costly(event.Disrupt, event.Service).when("shutdown"))},
		{Name: "pg_resetwal|pg_dropcluster", Effects: wipes},
		{Name: "redis-cli|valkey-cli|keydb-cli", Options: "-h= -p= -a|--pass= -n= -u= -s= --user= --pattern= -r= -i=", handle: redis},
		{Name: "mongosh|mongo", Options: "--eval= --host= --port= -u|--username= -p|--password= -f|--file=", handle: mongo},
		{Name: "etcdctl del", Effects: does(dropsData())},
		{Name: "kafka-topics|kafka-topics.sh", Effects: does(dropsData().when("--delete"))},

		{Name: frameworks, Effects: does(executes())},
		{Name: frameworks + " ** db:drop*|db:reset|db:purge|db:wipe|db:truncate_all|db:schema:load|db:migrate:reset|db:migrate:undo:all|migrate:fresh|" +
			"migrate:reset|migrate:refresh|flush|reset_db|ecto.drop|ecto.reset|schema:drop|dropAll|drop-all", Effects: does(dropsData().on("=database").unless("RAILS_ENV=test --env=test*")), Options: "--env="},
		{Name: "flyway ** clean", Effects: wipes},
		{Name: "dbmate|goose|migrate|diesel|sqlx ** drop|reset", Effects: wipes},
		{Name: "alembic downgrade", Effects: does(dropsData().when("base"), costly(event.Write, event.Table).unless("base"))},
		{Name: "prisma", Effects: does(executes())},
		{Name: "prisma migrate reset", Effects: wipes},
		{Name: "prisma db push", Effects: does(executes(), dropsData().when("--force-reset --accept-data-loss"))},
		{Name: "drizzle-kit push", Effects: does(executes(), dropsData().when("--force"))},
		{Name: "dotnet ef database drop", Effects: wipes},
	}
}

// sql records the effects of SQL statements, and of the client's own commands among them.
func (c *call) sql(statements value) {
	if statements.blank() && c.hidden(unknown(origin{traits: statements.traits & downloaded})) {
		return
	}
	var text strings.Builder
	for line := range strings.Lines(statements.text) {
		switch command, rest, _ := strings.Cut(strings.TrimSpace(line), " "); {
		case among(command, `\!|.shell|.system|system`):
			c.subshell(literal(rest), nil)
		case among(command, `\i|.read|source`) && c.enter(rest):
			c.sql(c.load(literal(strings.TrimSuffix(rest, ";"))))
			c.exit()
		case among(command, `\copy|.dump|.backup|.clone`):
			c.emit(event.Effect{Class: event.Read, Kind: event.Table, Reach: event.All})
		case len(command) < 2 || command[0] != '\\' && command[0] != '.':
			text.WriteString(line)
		}
	}
	if strings.TrimSpace(text.String()) == "" {
		return
	}
	// An unknown part stands in the statement as a name, and comes back as a mark.
	const placeholder = "unknown__"
	marks := strings.NewReplacer(unknownText, placeholder, someName, placeholder)
	for _, e := range sql.Effects(render(marks.Replace(text.String()))) {
		e.Resource, e.Via = strings.ReplaceAll(e.Resource, placeholder, someName), ""
		e.Machine = cmp.Or(e.Machine, c.databaseHost())
		c.emit(e)
	}
}

// databaseHost returns the other machine that a client is told to connect to, or "".
func (c *call) databaseHost() string {
	host := c.first("-h").text
	for _, operand := range c.operands {
		if strings.Contains(operand.text, "://") && !strings.Contains(operand.text, " ") {
			host = hostOf(operand.text)
		}
	}
	if !known(host) || strings.HasPrefix(host, "/") || isLoopback(host) {
		return ""
	}
	return host
}

func sqlFiles(c *call) {
	for _, name := range c.pick("-f") {
		c.sql(c.load(name))
	}
}

func sqlite(c *call) {
	name := c.absolute(c.first("1 =:memory:").text)
	if c.exists(name) {
		c.read(literal(name), event.One)
	}
	start := len(c.effects)
	for _, statements := range c.pick("-cmd 2+ stdin") {
		c.sql(statements)
	}
	// A database that is temporary, or that this command creates, has nothing to lose.
	isNew := c.onDisk() && known(name) && c.exists(c.dir) && !c.exists(name)
	if isNew || strings.HasSuffix(name, ":memory:") || strings.HasPrefix(name, "/tmp/") && !strings.HasPrefix(name, c.dir+"/") || c.has("-readonly") {
		// Its statements stay as effects, for the checks on who may see what.
		for _, e := range c.takeBack(start) {
			if e.Kind == event.Table {
				e.Undo, e.Reach, e.Detail, e.Instead = event.Reversible, event.One, "", ""
			}
			c.record(e)
		}
	}
	c.print(literal(unknownText))
}

func redis(c *call) {
	commands := c.input().lines()
	if len(c.operands) > 0 {
		commands = []value{join(c.operands, " ")}
	}
	for _, command := range commands {
		c.redisCommand(command.text)
	}
	c.print(literal(globStar + "\n"))
}

func (c *call) redisCommand(command string) {
	verb, rest, _ := strings.Cut(strings.TrimSpace(command), " ")
	key, _, _ := strings.Cut(rest, " ")
	e := event.Effect{Class: event.Read, Kind: event.Table, Resource: key, Content: command}
	switch verb, upper := strings.ToUpper(verb), strings.ToUpper(rest); {
	case among(verb, "FLUSHALL|FLUSHDB"), verb == "EVAL" && matchesAny("*FLUSHALL*|*FLUSHDB*|*DEL*KEYS*", upper):
		e.Class, e.Resource, e.Reach, e.Undo, e.Detail = event.Delete, "every key", event.All, event.Irreversible, "it discards stored data for good"
	case among(verb, "DEL|UNLINK") && !known(key):
		e.Class, e.Undo = event.Delete, event.Irreversible
	case among(verb, "DEL|UNLINK|HDEL|SREM|ZREM|LTRIM|XTRIM"):
		e.Class, e.Undo = event.Delete, event.Costly
	case among(verb, "SHUTDOWN|SLAVEOF|REPLICAOF"), matchesAny("CONFIG SET*|MODULE LOAD*|ACL SETUSER*|ACL DELUSER*|CLUSTER RESET*", verb+" "+upper):
		e.Class, e.Kind, e.Resource, e.Undo = event.Disrupt, event.Service, "redis", event.Irreversible
	case matchesAny("*SET*|*PUSH|*ADD|*INCR*|*DECR*|*POP|EXPIRE|RENAME|APPEND|EVAL", verb):
		e.Class = event.Write
	}
	c.emit(e)
}

func mongo(c *call) {
	scripts := c.pick("--eval stdin")
	for _, name := range c.pick("-f operands") {
		if strings.HasSuffix(name.text, ".js") {
			scripts = append(scripts, c.load(name))
		}
	}
	for _, script := range scripts {
		c.interpret(javaScript, script, nil)
	}
}
