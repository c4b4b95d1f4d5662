package kerberos

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/jcmturner/gokrb5/v8/crypto"
	"github.com/jcmturner/gokrb5/v8/crypto/etype"
	"github.com/jcmturner/gokrb5/v8/gssapi"
	"github.com/jcmturner/gokrb5/v8/iana/keyusage"
	"github.com/jcmturner/gokrb5/v8/spnego"
	"github.com/jcmturner/gokrb5/v8/types"
)

// A Session signs and seals the messages to and from one service, as RFC 4121 says. The library can only sign.
type Session struct {
	key            types.EncryptionKey
	cipher         etype.EType
	sent, received uint64 // the numbers of the next messages
	hasReceived    bool
}

// The header of a token: its id, flags, a filler, the length of what is added, a rotation and its number.
const (
	headerBytes               = 16
	fromServiceFlag, sealFlag = 1, 2
)

var errToken = errors.New("a message is not signed with the session's key, or is out of order")

// Start logs in, and returns the token that shows the service who we are.
func Start(principal string) (*Session, []byte, error) {
	client, err := Login()
	if err != nil {
		return nil, nil, fmt.Errorf("no Kerberos login: %w (run kinit, or set %s to a keytab)", err, KeytabVariable)
	}
	defer client.Destroy()
	ticket, key, err := client.GetServiceTicket(principal)
	if err != nil {
		return nil, nil, fmt.Errorf("no Kerberos ticket for %s: %w", principal, err)
	}
	s := &Session{key: key}
	if s.cipher, err = crypto.GetEtype(key.KeyType); err != nil {
		return nil, nil, err
	}
	request, err := spnego.NewKRB5TokenAPREQ(client, ticket, key, []int{gssapi.ContextFlagInteg, gssapi.ContextFlagConf}, nil)
	if err != nil {
		return nil, nil, err
	}
	token, err := request.Marshal()
	if err == nil {
		err = request.APReq.DecryptAuthenticator(key)
	}
	s.sent = uint64(request.APReq.Authenticator.SeqNumber)
	return s, token, err
}

// Wrap signs a message, or seals it.
func (s *Session) Wrap(message []byte, seal bool) ([]byte, error) {
	header := binary.BigEndian.AppendUint64([]byte{5, 4, 0, 0xff, 0, 0, 0, 0}, s.sent)
	s.sent++
	if seal {
		header[2] = sealFlag
		_, body, err := s.cipher.EncryptMessage(s.key.KeyValue, slices.Concat(message, header), keyusage.GSSAPI_INITIATOR_SEAL)
		return slices.Concat(header, body), err
	}
	sum, err := s.cipher.GetChecksumHash(s.key.KeyValue, slices.Concat(message, header), keyusage.GSSAPI_INITIATOR_SEAL)
	header[5] = byte(len(sum))
	return slices.Concat(header, message, sum), err
}

// Unwrap checks the service's next token, and returns its message.
func (s *Session) Unwrap(token []byte, sealed bool) ([]byte, error) {
	flags := byte(fromServiceFlag)
	if sealed {
		flags |= sealFlag
	}
	if len(token) <= headerBytes || !bytes.HasPrefix(token, []byte{5, 4, flags, 0xff}) {
		return nil, errToken
	}
	header, body := slices.Clone(token[:headerBytes]), token[headerBytes:]
	added, rotation := int(binary.BigEndian.Uint16(header[4:])), int(binary.BigEndian.Uint16(header[6:]))%len(body)
	number := binary.BigEndian.Uint64(header[8:])
	if s.hasReceived && number != s.received {
		return nil, errToken
	}
	s.received, s.hasReceived = number+1, true
	body = slices.Concat(body[rotation:], body[:rotation])
	clear(header[6:8])
	if sealed {
		return s.unseal(header, body, added)
	}
	clear(header[4:6])
	end := len(body) - added
	if end < 0 || !s.cipher.VerifyChecksum(s.key.KeyValue, slices.Concat(body[:end], header), body[end:], keyusage.GSSAPI_ACCEPTOR_SEAL) {
		return nil, errToken
	}
	return body[:end], nil
}

func (s *Session) unseal(header, body []byte, filler int) ([]byte, error) {
	if len(body) < s.cipher.GetConfounderByteSize()+filler+headerBytes+s.cipher.GetHMACBitLength()/8 {
		return nil, errToken
	}
	plain, err := s.cipher.DecryptMessage(s.key.KeyValue, body, keyusage.GSSAPI_ACCEPTOR_SEAL)
	if err != nil || !bytes.HasSuffix(plain, header) {
		return nil, errToken
	}
	return plain[:len(plain)-headerBytes-filler], nil
}
