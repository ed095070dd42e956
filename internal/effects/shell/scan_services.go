package shell

import (
	"strings"

	"github.com/handrail/handrail/event"
)

func (s *scanner) networkCall(c invocation) (object, bool) {
	reply := object{origin: origin{traits: downloaded}}
	switch {
	case among(c.module, "socket|net|TCPSocket") && among(c.method, "connect|create_connection|createConnection|open|new"), c.name == "builtin.fsockopen":
		address := c.first
		if len(address.items) > 0 {
			address = address.items[0]
		}
		if len(address.texts) == 0 {
			address = c.args.at(1, "host")
		}
		s.peer = address.value().text
		s.transmit(literal(s.peer), value{})
		reply.name = c.module
		return reply, true
	case among(c.module, "socket|net") && among(c.method, "send|sendall|write") && s.peer != "":
		s.transmit(literal(s.peer), c.first.value())
		return object{}, true
	case c.module == "socket" && c.method == "recv":
		return reply, true
	case c.module == "smtplib" && among(c.method, "sendmail|send_message"):
		s.send(event.Effect{Class: event.Send, Kind: event.Recipient, Resource: c.args.at(1, "to_addrs").value().text, Undo: event.Costly}, value{something, c.args.origin})
		return object{}, true
	case !among(c.module, "requests|httpx|aiohttp|urllib|urllib2|urllib3|axios|fetch|node-fetch|got|http|https|Net") ||
		!among(c.method, "get|head|post|put|patch|delete|request|Request|urlopen|urlretrieve|fetch|node-fetch|axios|got"):
		return object{}, false
	case c.first.is(downloaded) && len(c.first.texts) == 0:
		return reply, true // a request that was recorded when it was built
	}
	method := c.method
	if method == "request" && len(c.args.at(1, "url").texts) > 0 && len(c.args.items) > 1 {
		method, c.args.items = c.first.value().text, c.args.items[1:]
	} else if named, ok := c.args.field("method"); ok {
		method = named.value().text
	} else if !among(method, "post|put|patch|delete") {
		method = ""
	}
	address := c.args.at(0, "url")
	var data value
	body, ok := c.args.field("data|json|body|files|content")
	if second := c.args.at(1, ""); !ok && (among(c.method, "post|put|patch|urlopen|Request") && len(c.args.items) > 1 && c.args.items[1].key == "") {
		body, ok = second, true
	}
	if ok {
		data = body.value()
	}
	if query, ok := c.args.field("params"); ok {
		data.origin = data.plus(query.origin)
	}
	if fields, ok := c.args.field("headers"); ok {
		for _, header := range fields.items {
			data.origin = data.plus(headers([]value{{header.key, header.origin}}).origin)
		}
	}
	for _, v := range address.values() {
		if strings.HasPrefix(v.text, unknownText) && len(data.files)+len(data.secrets) == 0 && !data.is(environment) {
			s.unfamiliar("")
		} else {
			s.request(method, v, data)
		}
	}
	if c.method == "urlretrieve" {
		s.store(c.args.at(1, "filename"), unknown(reply.origin), true)
	}
	return reply, true
}

func (s *scanner) databaseCall(c invocation) (object, bool) {
	isMongo := among(c.module, "pymongo|mongodb|mongoose") || c.module == "db" && strings.HasPrefix(s.via, "mongo")
	switch name := c.first.value().text; {
	case among(c.method, "connect|create_engine") && (strings.Contains(name, ":memory:") || strings.Contains(name, "/tmp/") || name == "sqlite://"),
		c.name == "sqlite3.connect" && (!known(name) || s.onDisk() && !s.exists(s.absolute(name))):
		// It has nothing to lose, and with no name its statements are not followed.
	case among(c.module, "sqlite3|psycopg|psycopg2|asyncpg|pymysql|MySQLdb|mysql|mysql2|pg|sqlalchemy|better-sqlite3") &&
		among(c.method, "execute|executescript|exec|query|text") && len(c.first.texts) > 0:
		s.sql(c.first.value())
	case among(c.module, "redis|ioredis") && matchesAny("flushall|flushdb", strings.ToLower(c.method)):
		s.redisCommand(c.method)
	case isMongo && matchesAny("drop|dropDatabase|drop_*|dropAll*|dropUser|delete*|remove|update*|replace*|insert*", c.method):
		collection := strings.TrimPrefix(strings.TrimSuffix(c.name, "."+c.method), "db.")
		e := event.Effect{Class: event.Write, Kind: event.Table, Resource: collection}
		everything := len(c.first.items) == 0 && c.first.name == "" && !strings.HasSuffix(strings.ToLower(c.method), "one")
		if !matchesAny("update*|replace*|insert*", c.method) {
			e.Class, e.Undo = event.Delete, event.Costly
		}
		if strings.HasPrefix(c.method, "drop") || everything && !strings.HasPrefix(c.method, "insert") {
			e.Reach, e.Undo, e.Detail = event.Many, event.Irreversible, "it discards stored data for good"
		}
		s.emit(e)
	default:
		return object{}, false
	}
	return object{}, true
}
