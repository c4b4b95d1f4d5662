package hiveio

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"slices"
	"syscall"
	"time"

	"github.com/apache/thrift/lib/go/thrift"
)

const (
	dialTimeout       = 20 * time.Second
	callTimeout       = 5 * time.Minute
	partitionsPerCall = 300 // as Hive's own client asks
	// Without claiming this, a client is not even told that a table is transactional.
	insertOnlyTablesCapability = 2
)

// A metastore is a connection that speaks Thrift's binary protocol.
// The numbers of fields are those of hive_metastore.thrift.
type metastore struct {
	address
	conn     net.Conn
	protocol thrift.TProtocol
	// plain reads the answers, unless they come through SASL.
	plain *bufio.Reader
}

// open connects and looks a table up. A metastore that wants Kerberos refuses or hangs up, and is called again.
func (a address) open(ctx context.Context) (m *metastore, t definition, err error) {
	for _, secured := range []bool{false, true} {
		if m, err = connect(ctx, a, secured); err != nil {
			return nil, t, err
		}
		if t, err = m.definition(ctx); err == nil {
			return m, t, nil
		}
		if _ = m.conn.Close(); !errors.Is(err, errWantsSASL) {
			break
		}
	}
	return nil, t, err
}

func connect(ctx context.Context, a address, secured bool) (*metastore, error) {
	conn, err := (&net.Dialer{Timeout: dialTimeout}).DialContext(ctx, "tcp", a.server)
	if err != nil {
		return nil, fmt.Errorf("cannot reach the Hive metastore at %s (see hive.metastore.uris): %w", a.server, err)
	}
	m := &metastore{address: a, conn: conn, plain: bufio.NewReader(conn)}
	transport := thrift.NewStreamTransport(m.plain, conn)
	if secured {
		defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
		_ = conn.SetDeadline(time.Now().Add(callTimeout)) // if this fails, so does what follows
		principal := servicePrincipal(a.server)
		framed, err := authenticate(conn, principal)
		if err != nil {
			_ = conn.Close()
			return nil, fmt.Errorf("%s takes no plain call, and logging in with Kerberos to the service %s failed: %w\n"+
				"name the metastore's port, not HiveServer2's, and for another service set HIVE_CONF_DIR", a.server, principal, err)
		}
		m.plain, transport = nil, thrift.NewStreamTransportRW(framed)
	}
	m.protocol = thrift.NewTBinaryProtocolConf(transport, &thrift.TConfiguration{TBinaryStrictRead: new(true)})
	return m, nil
}

var errWantsSASL = errors.New("it asks for SASL")

var errUnknownMethod = errors.New("it does not know the call")

// call returns an answer, whose field 0 is the result.
func (m *metastore) call(ctx context.Context, method string, arguments message) (message, error) {
	defer context.AfterFunc(ctx, func() { _ = m.conn.Close() })()
	answer, err := m.exchange(ctx, method, arguments)
	if err != nil {
		return nil, fmt.Errorf("%s does not answer as a Hive metastore: %w\nname the metastore's port, not HiveServer2's; TLS and HTTP are not supported, but the table's folder can be read", m.server, err)
	}
	for id := range answer {
		if id != 0 {
			return nil, fmt.Errorf("the Hive metastore at %s cannot give %s.%s: %s", m.server, m.database, m.table, answer.child(id).text(1))
		}
	}
	return answer, nil
}

func (m *metastore) exchange(ctx context.Context, method string, arguments message) (message, error) {
	p := m.protocol
	err := errors.Join(m.conn.SetDeadline(time.Now().Add(callTimeout)),
		p.WriteMessageBegin(ctx, method, thrift.CALL, 1), writeMessage(ctx, p, arguments), p.Flush(ctx))
	if err != nil {
		return nil, err
	}
	if m.plain != nil {
		status, err := m.plain.Peek(1)
		if errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET) || err == nil && (status[0] == saslBad || status[0] == saslError) {
			return nil, errWantsSASL
		}
	}
	_, kind, _, err := p.ReadMessageBegin(ctx)
	if err != nil {
		return nil, err
	}
	if kind == thrift.EXCEPTION {
		refusal := thrift.NewTApplicationException(0, "")
		if err := refusal.Read(ctx, p); err != nil {
			return nil, err
		}
		if refusal.TypeId() == thrift.UNKNOWN_METHOD {
			return nil, errUnknownMethod
		}
		return nil, refusal
	}
	value, err := readValue(ctx, p, thrift.STRUCT, 0)
	answer, _ := value.(message)
	return answer, err
}

// A definition is what the metastore knows of a table.
type definition struct {
	kind       string
	keys       []column
	properties map[string]string
	stored     descriptor
}

type column struct{ name, kind string }

// A descriptor says where and how a table's or a partition's rows are stored.
type descriptor struct {
	columns            []column
	location           string
	inputFormat, serde string
	settings           map[string]string // the SerDe's, and over them the table's or partition's
}

func columnsIn(m message, id int16) (columns []column) {
	for _, c := range listOf[message](m, id) {
		columns = append(columns, column{c.text(1), c.text(2)})
	}
	return columns
}

func descriptorOf(m message, properties map[string]string) descriptor {
	d := descriptor{columnsIn(m, 1), m.text(2), m.text(3), m.child(7).text(2), map[string]string{}}
	maps.Copy(d.settings, m.child(7).settings(3))
	maps.Copy(d.settings, properties)
	return d
}

func (m *metastore) definition(ctx context.Context) (definition, error) {
	answer, err := m.call(ctx, "get_table_req", message{1: message{1: m.database, 2: m.table, 3: message{1: []int32{insertOnlyTablesCapability}}}})
	t := answer.child(0).child(1)
	if errors.Is(err, errUnknownMethod) { // before Hive 2.3
		answer, err = m.call(ctx, "get_table", message{1: m.database, 2: m.table})
		t = answer.child(0)
	}
	return definition{t.text(12), columnsIn(t, 8), t.settings(9), descriptorOf(t.child(7), t.settings(9))}, err
}

// partitionNames returns names such as day=2026-03-01/country=de, escaped as in paths.
func (m *metastore) partitionNames(ctx context.Context) ([]string, error) {
	answer, err := m.call(ctx, "get_partition_names", message{1: m.database, 2: m.table, 3: int16(-1)})
	return listOf[string](answer, 0), err
}

type partition struct {
	values []string
	stored descriptor
}

// partitionOf lays a partition's settings over the table's, as Hive does.
func (t definition) partitionOf(m message) partition {
	stored := descriptorOf(m.child(6), m.settings(7))
	own := stored.settings
	stored.settings = maps.Clone(t.stored.settings)
	maps.Copy(stored.settings, own)
	return partition{listOf[string](m, 1), stored}
}

func (m *metastore) partitions(ctx context.Context, t definition, names []string) (all []partition, err error) {
	for some := range slices.Chunk(names, partitionsPerCall) {
		answer, err := m.call(ctx, "get_partitions_by_names_req", message{1: message{1: m.database, 2: m.table, 3: some}})
		found := listOf[message](answer.child(0), 1)
		if errors.Is(err, errUnknownMethod) { // before Hive 4
			answer, err = m.call(ctx, "get_partitions_by_names", message{1: m.database, 2: m.table, 3: some})
			found = listOf[message](answer, 0)
		}
		if err != nil {
			return nil, err
		}
		if len(found) != len(some) {
			return nil, fmt.Errorf("the partitions of %s.%s changed while they were being listed; run again", m.database, m.table)
		}
		for _, p := range found {
			all = append(all, t.partitionOf(p))
		}
	}
	return all, nil
}
