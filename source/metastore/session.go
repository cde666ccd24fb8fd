package metastore

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"strings"

	"github.com/apache/thrift/lib/go/thrift"

	"hcfs/source/hdfs"
	"hcfs/source/remote"
)

// errUnknownCall is the answer of a release that does not have a call yet, or any more.
var errUnknownCall = errors.New("the metastore does not know the call")

// A Refusal is an exception that the metastore has answered a call with.
type Refusal struct{ Message string }

func (r Refusal) Error() string { return "the metastore says: " + r.Message }

// Is goes by the text, since the metastore's authorizers throw no exception of their own.
func (r Refusal) Is(target error) bool {
	return target == fs.ErrPermission && (strings.Contains(r.Message, "Permission denied") || strings.Contains(r.Message, "AccessControlException"))
}

// A call is one of the metastore's methods.
type call struct {
	name    string
	args    record
	result  value
	missing int16 // the id of its NoSuchObjectException, if it has one
}

// A session is a connection, which serves one call at a time.
type session struct {
	address string
	conn    net.Conn
	stream  io.ReadWriter // conn, or SASL over it
	client  *thrift.TStandardClient
	alive   func() // is told whenever bytes arrive
	request bytes.Buffer
}

// attempt makes a call once. A session that fails is thrown away, and the next goes to the next address.
func (c *Client) attempt(ctx context.Context, m call) (err error) {
	var s *session
	select {
	case s = <-c.idle:
	default:
		if s, err = c.connect(ctx); err != nil {
			return err
		}
	}
	answer, err := s.call(ctx, m)
	if err != nil {
		s.conn.Close()
		return s.blame(ctx, err)
	}
	select {
	case c.idle <- s:
	default:
		s.conn.Close()
	}
	if answer != nil {
		return remote.Final(answer)
	}
	return nil
}

// connect reads the configuration and the ticket afresh. It stays with an address for as long as that answers.
func (c *Client) connect(ctx context.Context) (*session, error) {
	settings, err := loadConf()
	if err != nil {
		return nil, remote.Final(err)
	}
	addresses, err := settings.addresses(c.authority)
	if err := cmp.Or(err, settings.checkTransport()); err != nil {
		return nil, remote.Final(err)
	}
	for range addresses {
		turn := c.turn.Load()
		s := &session{address: addresses[int(turn)%len(addresses)]}
		limited, cancel := context.WithTimeout(ctx, c.login.Silence)
		err = s.blame(limited, s.open(limited, settings, c.login))
		cancel()
		if err == nil {
			return s, nil
		}
		if remote.IsFinal(err) || ctx.Err() != nil {
			break
		}
		c.turn.CompareAndSwap(turn, turn+1)
	}
	return nil, err
}

func (s *session) blame(ctx context.Context, err error) error {
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return remote.NoAnswer{From: "the metastore at " + s.address}
	}
	return fmt.Errorf("the metastore at %s: %w", s.address, err)
}

func (s *session) open(ctx context.Context, settings conf, login hdfs.Options) (err error) {
	if s.conn, err = new(net.Dialer).DialContext(ctx, "tcp", s.address); err != nil {
		return err
	}
	s.stream = s.conn
	config := &thrift.TConfiguration{TBinaryStrictRead: new(true)}
	in := thrift.NewTBinaryProtocolConf(thrift.NewStreamTransportR(bufio.NewReader(s)), config)
	s.client = thrift.NewTStandardClient(in, thrift.NewTBinaryProtocolConf(requests{thrift.NewStreamTransportW(&s.request), s}, config))
	if settings.isOn("sasl.enabled") {
		err = s.logIn(ctx, settings, login)
	} else {
		err = s.nameUser(ctx)
	}
	if err != nil {
		s.conn.Close()
	}
	return err
}

func (s *session) logIn(ctx context.Context, settings conf, login hdfs.Options) error {
	principal, _, _ := strings.Cut(settings.get("kerberos.principal"), "@")
	if principal == "" {
		return remote.Final(errors.New("hive-site.xml turns Kerberos on but lacks hive.metastore.kerberos.principal"))
	}
	client, err := hdfs.Kerberos(login)
	if err != nil {
		return err
	}
	defer client.Destroy()
	defer context.AfterFunc(ctx, func() { s.conn.Close() })()
	host, _, _ := net.SplitHostPort(s.address)
	service := strings.ReplaceAll(principal, "_HOST", strings.ToLower(host))
	s.stream, err = authenticate(s.conn, client, service, layersOf(settings["hadoop.rpc.protection"]))
	return err
}

// nameUser says who is asking. Without that, the metastore would check its own rights and not the user's.
func (s *session) nameUser(ctx context.Context) error {
	user, err := hdfs.UserName()
	if err != nil {
		return remote.Final(err)
	}
	var groups []string
	answer, err := s.call(ctx, call{name: "set_ugi", args: record{1: text(&user), 2: list(&groups, text)}, result: list(&groups, text)})
	if _, isGarbled := errors.AsType[thrift.TProtocolException](err); isGarbled || errors.Is(err, io.EOF) {
		return fmt.Errorf("%w; if it wants Kerberos, set HIVE_CONF_DIR to where hive-site.xml says so", err)
	}
	return cmp.Or(err, answer)
}

// call returns the exception that the metastore answers with, or else the error that has broken the session.
func (s *session) call(ctx context.Context, m call) (answer, err error) {
	const mostExceptions = 4
	var message string
	var answered, missing, threw bool
	exception := record{1: text(&message)}.value()
	reply := record{}
	for id := int16(1); id <= mostExceptions; id++ {
		reply[id] = noted(exception, &threw)
	}
	reply[m.missing] = noted(exception, &missing)
	reply[0] = noted(m.result, &answered)

	s.alive = func() { remote.Alive(ctx) }
	stop := context.AfterFunc(ctx, func() { s.conn.Close() })
	_, err = s.client.Call(ctx, m.name, m.args, reply)
	if !stop() {
		return nil, ctx.Err()
	}
	failure, failed := errors.AsType[thrift.TApplicationException](err)
	switch {
	case failed && failure.TypeId() == thrift.UNKNOWN_METHOD:
		return fmt.Errorf("%w %s", errUnknownCall, m.name), nil
	case err != nil || answered:
		return nil, err
	case missing:
		return fs.ErrNotExist, nil
	case threw:
		return Refusal{message}, nil
	}
	return nil, fmt.Errorf("its answer to %s is empty", m.name)
}

func (s *session) Read(p []byte) (int, error) {
	n, err := s.stream.Read(p)
	if n > 0 {
		s.alive()
	}
	return n, err
}

// requests sends each message in one piece, which SASL makes one frame.
type requests struct {
	*thrift.StreamTransport
	session *session
}

func (r requests) Flush(ctx context.Context) error {
	if err := r.StreamTransport.Flush(ctx); err != nil {
		return err
	}
	_, err := r.session.request.WriteTo(r.session.stream)
	return err
}
