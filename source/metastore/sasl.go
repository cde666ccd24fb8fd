package metastore

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	krb "github.com/jcmturner/gokrb5/v8/client"
	"github.com/jcmturner/gokrb5/v8/crypto"
	"github.com/jcmturner/gokrb5/v8/gssapi"
	"github.com/jcmturner/gokrb5/v8/iana/keyusage"
	"github.com/jcmturner/gokrb5/v8/spnego"
	"github.com/jcmturner/gokrb5/v8/types"

	"hcfs/source/remote"
)

// The first byte of a message in Thrift's SASL handshake. A length and a body follow it.
const (
	saslStart    = 1
	saslOK       = 2
	saslComplete = 5
)

// The security layers of RFC 4752, as bits.
const (
	authentication = 1
	integrity      = 2
	privacy        = 4
)

// The flags of a wrap token, in RFC 4121.
const (
	fromServer = 1
	sealed     = 2
)

// maxFrame is the most that Thrift itself takes in one message.
const maxFrame = 100 << 20

// A saslConn is a connection that has been authenticated with Kerberos. Each Write is one frame.
// The SASL libraries for Go either need cgo or have no security layer, so only the tokens come from one.
type saslConn struct {
	conn   io.ReadWriter
	key    types.EncryptionKey
	layer  byte
	sent   uint64 // the number of our next token
	unread bytes.Reader

	received    uint64 // the number of the server's last token
	hasReceived bool
}

// layersOf reads hadoop.rpc.protection. If that is not set, any layer will do.
func layersOf(protection string) (layers byte) {
	for name, layer := range map[string]byte{"authentication": authentication, "integrity": integrity, "privacy": privacy} {
		if protection == "" || strings.Contains(strings.ToLower(protection), name) {
			layers |= layer
		}
	}
	return layers
}

// authenticate logs in to a service, with the strongest of the layers that it offers.
// The service proves itself by using the session's key for its offer.
func authenticate(conn io.ReadWriter, client *krb.Client, service string, layers byte) (*saslConn, error) {
	c := &saslConn{conn: conn}
	request, err := c.firstToken(client, service)
	if err != nil {
		return nil, fmt.Errorf("getting a Kerberos ticket for %s: %w", service, err)
	}
	if err := c.send([]byte("GSSAPI"), saslStart); err != nil {
		return nil, err
	}
	offer, err := c.exchange(request, saslOK, saslOK)
	if err == nil {
		offer, err = c.unwrap(offer)
	}
	if err != nil {
		return nil, err
	}
	if len(offer) != 4 || offer[0]&layers == 0 {
		return nil, remote.Final(errors.New("it offers none of the protections in hadoop.rpc.protection"))
	}
	layer := byte(privacy)
	for offer[0]&layers&layer == 0 {
		layer >>= 1
	}
	choice, err := c.wrap([]byte{layer, 0xff, 0xff, 0xff}) // and the longest token that we take
	if err == nil {
		_, err = c.exchange(choice, saslComplete, saslComplete)
	}
	c.layer = layer
	return c, err
}

func (c *saslConn) firstToken(client *krb.Client, service string) ([]byte, error) {
	ticket, key, err := client.GetServiceTicket(service)
	if err != nil {
		return nil, err
	}
	token, err := spnego.NewKRB5TokenAPREQ(client, ticket, key, []int{gssapi.ContextFlagInteg, gssapi.ContextFlagConf}, nil)
	if err == nil {
		err = token.APReq.DecryptAuthenticator(key)
	}
	if err != nil {
		return nil, err
	}
	c.key, c.sent = key, uint64(token.APReq.Authenticator.SeqNumber)
	return token.Marshal()
}

// exchange sends one message of the handshake, and returns the body of the answer.
func (c *saslConn) exchange(body []byte, status, want byte) ([]byte, error) {
	if err := c.send(body, status); err != nil {
		return nil, err
	}
	var got [1]byte
	if _, err := io.ReadFull(c.conn, got[:]); err != nil {
		return nil, err
	}
	answer, err := c.receive()
	if err == nil && got[0] != want {
		err = remote.Final(fmt.Errorf("it refused the Kerberos login: %.200q", answer))
	}
	return answer, err
}

func (c *saslConn) send(body []byte, prefix ...byte) error {
	_, err := c.conn.Write(append(binary.BigEndian.AppendUint32(prefix, uint32(len(body))), body...))
	return err
}

func (c *saslConn) receive() ([]byte, error) {
	var size uint32
	if err := binary.Read(c.conn, binary.BigEndian, &size); err != nil {
		return nil, err
	}
	if size > maxFrame {
		return nil, fmt.Errorf("it sent a frame of %d bytes", size)
	}
	body := make([]byte, size)
	_, err := io.ReadFull(c.conn, body)
	return body, err
}

func (c *saslConn) Write(p []byte) (n int, err error) {
	frame := p
	if c.layer != authentication {
		if frame, err = c.wrap(p); err != nil {
			return 0, err
		}
	}
	return len(p), c.send(frame)
}

func (c *saslConn) Read(p []byte) (int, error) {
	for c.unread.Len() == 0 {
		frame, err := c.receive()
		if err == nil && c.layer != authentication {
			frame, err = c.unwrap(frame)
		}
		if err != nil {
			return 0, err
		}
		c.unread.Reset(frame)
	}
	return c.unread.Read(p)
}

// wrap signs a message, or under privacy encrypts it together with a copy of the token's header.
func (c *saslConn) wrap(message []byte) ([]byte, error) {
	token := gssapi.WrapToken{SndSeqNum: c.sent, Payload: message}
	c.sent++
	if c.layer != privacy {
		if err := token.SetCheckSum(c.key, keyusage.GSSAPI_INITIATOR_SEAL); err != nil {
			return nil, err
		}
		token.EC = uint16(len(token.CheckSum))
		return token.Marshal()
	}
	header := binary.BigEndian.AppendUint64([]byte{5, 4, sealed, gssapi.FillerByte, 0, 0, 0, 0}, token.SndSeqNum)
	encrypted, err := crypto.GetEncryptedData(slices.Concat(message, header), c.key, keyusage.GSSAPI_INITIATOR_SEAL, 0)
	return append(header, encrypted.Cipher...), err
}

var errBadToken = errors.New("it sent a message that fails its Kerberos check")

func (c *saslConn) unwrap(frame []byte) ([]byte, error) {
	var token gssapi.WrapToken
	if len(frame) <= gssapi.HdrLen || token.Unmarshal(frame, true) != nil || token.RRC != 0 {
		return nil, errBadToken
	}
	if c.hasReceived && token.SndSeqNum != c.received+1 {
		return nil, errBadToken
	}
	c.received, c.hasReceived = token.SndSeqNum, true
	if c.layer != privacy {
		if ok, _ := token.Verify(c.key, keyusage.GSSAPI_ACCEPTOR_SEAL); !ok {
			return nil, errBadToken
		}
		return token.Payload, nil
	}
	header := frame[:gssapi.HdrLen]
	plain, err := crypto.DecryptMessage(frame[len(header):], c.key, keyusage.GSSAPI_ACCEPTOR_SEAL)
	message, intact := bytes.CutSuffix(plain, header)
	if err != nil || !intact || token.Flags != fromServer|sealed || int(token.EC) > len(message) {
		return nil, errBadToken
	}
	return message[:len(message)-int(token.EC)], nil // less its padding
}
