package storage

import (
	"bytes"
	"context"
	"encoding/binary"
	"io"
	"net"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

// The field of Hadoop's RpcSaslProto that has its state, and two of its values.
const saslStateField, saslSuccess, saslChallenge = 2, 0, 3

// A tokenConn lets the HDFS library log in with a delegation token. A namenode answers the token
// with its proof and SUCCESS at once. The library wants the proof as a CHALLENGE, answers that,
// and only then wants SUCCESS. So it gets the packet in both forms, and its answer is dropped.
type tokenConn struct {
	net.Conn
	packets  int // of the handshake, so far
	unread   bytes.Buffer
	dropNext bool
}

func dialHDFSWithToken(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := dialHDFS(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return &tokenConn{Conn: conn}, nil
}

func (c *tokenConn) Read(p []byte) (int, error) {
	const handshakePackets = 2 // the namenode's offer, and its verdict
	if c.unread.Len() == 0 && c.packets < handshakePackets {
		if err := c.readHandshakePacket(); err != nil {
			return 0, err
		}
	}
	if c.unread.Len() > 0 {
		return c.unread.Read(p)
	}
	return c.Conn.Read(p)
}

func (c *tokenConn) readHandshakePacket() error {
	var packet bytes.Buffer
	if _, err := io.CopyN(&packet, c.Conn, 4); err != nil {
		return err
	}
	if _, err := io.CopyN(&packet, c.Conn, int64(binary.BigEndian.Uint32(packet.Bytes()))); err != nil {
		return err
	}
	c.packets++
	challenge := slices.Clone(packet.Bytes())
	if state := saslState(challenge[4:]); len(state) > 0 && state[0] == saslSuccess {
		state[0], c.dropNext = saslChallenge, true
		c.unread.Write(challenge)
	}
	c.unread.Write(packet.Bytes())
	return nil
}

// saslState is the part of a packet that begins with its state. A refusal has none.
func saslState(packet []byte) []byte {
	_, header := protowire.ConsumeBytes(packet)
	if header < 0 {
		return nil
	}
	message, _ := protowire.ConsumeBytes(packet[header:])
	for len(message) > 0 {
		field, _, size := protowire.ConsumeField(message)
		if size < 0 {
			break
		}
		if field == saslStateField {
			return message[1:size]
		}
		message = message[size:]
	}
	return nil
}

func (c *tokenConn) Write(p []byte) (int, error) {
	if c.dropNext {
		c.dropNext = false
		return len(p), nil
	}
	return c.Conn.Write(p)
}
