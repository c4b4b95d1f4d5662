package hiveio

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"

	"github.com/gradbeam/gradbeam/io/internal/kerberos"
)

// The statuses of Thrift's SASL negotiation.
const (
	saslStart = 1 + iota
	saslOK
	saslBad
	saslError
	saslComplete
)

// The protections that a server may offer for what follows, as bits.
const (
	unprotected = 1 << iota
	signed
	sealed
)

const maxFrameBytes = 256 << 20

// A saslConn carries Thrift's messages in frames, once Kerberos has shown who is calling.
type saslConn struct {
	conn       io.ReadWriter
	session    *kerberos.Session
	protection byte
	unread     []byte
}

// servicePrincipal returns the metastore's, without its realm. It is hive/HOST unless hive-site.xml names another.
func servicePrincipal(server string) string {
	principal := "hive/_HOST"
	for _, variable := range []string{"HADOOP_CONF_DIR", "SPARK_CONF_DIR", "HIVE_CONF_DIR"} {
		var site struct {
			Properties []struct {
				Name  string `xml:"name"`
				Value string `xml:"value"`
			} `xml:"property"`
		}
		data, err := os.ReadFile(filepath.Join(os.Getenv(variable), "hive-site.xml"))
		if os.Getenv(variable) == "" || err != nil || xml.Unmarshal(data, &site) != nil {
			continue
		}
		for _, p := range site.Properties {
			if strings.TrimPrefix(strings.TrimSpace(p.Name), "hive.") == "metastore.kerberos.principal" {
				principal = cmp.Or(strings.TrimSpace(p.Value), principal)
			}
		}
	}
	host, _, _ := net.SplitHostPort(server) // an address has its port
	principal, _, _ = strings.Cut(principal, "@")
	return strings.Replace(principal, "_HOST", strings.ToLower(host), 1)
}

// authenticate follows RFC 4752.
func authenticate(conn io.ReadWriter, principal string) (*saslConn, error) {
	session, token, err := kerberos.Start(principal)
	if err != nil {
		return nil, err
	}
	c := &saslConn{conn: conn, session: session}
	if err := errors.Join(c.send([]byte{saslStart}, []byte("GSSAPI")), c.send([]byte{saslOK}, token)); err != nil {
		return nil, err
	}
	offer, err := c.receive(saslOK)
	if err != nil {
		return nil, err
	}
	// Only who holds the service's key can have signed the offer.
	if offer, err = session.Unwrap(offer, false); err != nil {
		return nil, err
	}
	if len(offer) != 4 || offer[0]&(unprotected|signed|sealed) == 0 {
		return nil, errors.New("it offers no known protection")
	}
	for c.protection = sealed; offer[0]&c.protection == 0; {
		c.protection >>= 1
	}
	choice, err := session.Wrap([]byte{c.protection, 0xff, 0xff, 0xff}, false) // and the longest message
	if err == nil {
		err = c.send([]byte{saslComplete}, choice)
	}
	if err == nil {
		_, err = c.receive(saslComplete)
	}
	return c, err
}

func (c *saslConn) send(status, payload []byte) error {
	_, err := c.conn.Write(append(binary.BigEndian.AppendUint32(status, uint32(len(payload))), payload...))
	return err
}

func (c *saslConn) receive(wanted byte) ([]byte, error) {
	var status [1]byte
	if _, err := io.ReadFull(c.conn, status[:]); err != nil {
		return nil, err
	}
	payload, err := c.frame()
	if err == nil && status[0] != wanted {
		err = fmt.Errorf("it answered %.200q", payload)
	}
	return payload, err
}

// frame allocates only for the bytes that really come.
func (c *saslConn) frame() ([]byte, error) {
	var size uint32
	if err := binary.Read(c.conn, binary.BigEndian, &size); err != nil {
		return nil, err
	}
	if size > maxFrameBytes {
		return nil, fmt.Errorf("a frame is larger than the limit of %d MiB", maxFrameBytes>>20)
	}
	var payload bytes.Buffer
	_, err := io.CopyN(&payload, c.conn, int64(size))
	return payload.Bytes(), err
}

func (c *saslConn) Read(p []byte) (n int, err error) {
	for len(c.unread) == 0 && err == nil {
		if c.unread, err = c.frame(); err == nil && c.protection != unprotected {
			c.unread, err = c.session.Unwrap(c.unread, c.protection == sealed)
		}
	}
	if err != nil {
		return 0, err
	}
	n = copy(p, c.unread)
	c.unread = c.unread[n:]
	return n, nil
}

func (c *saslConn) Write(p []byte) (n int, err error) {
	payload := p
	if c.protection != unprotected {
		if payload, err = c.session.Wrap(p, c.protection == sealed); err != nil {
			return 0, err
		}
	}
	if err := c.send(nil, payload); err != nil {
		return 0, err
	}
	return len(p), nil
}
