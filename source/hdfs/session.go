package hdfs

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/colinmarc/hdfs/v2"
	krb "github.com/jcmturner/gokrb5/v8/client"

	"hcfs/format"
	"hcfs/source/remote"
)

// An idle client calls its NameNode every second, so it is not kept for long.
const (
	maxIdle  = 32 // as many as read ahead at once
	idleLife = 10 * time.Second
)

// A pool lends sessions.
type pool struct {
	authority string
	opts      Options

	mu     sync.Mutex
	idle   []*session
	last   string // the NameNode that was last used
	failed bool   // whether that went wrong
}

// A session is a client and its connections.
type session struct {
	*hdfs.Client
	login       *krb.Client
	umask       fs.FileMode
	keyProvider string // the KMS that the configuration names
	readers     map[string]*reader
	expiry      *time.Timer    // closes the session when it has been idle for long
	abandoned   sync.WaitGroup // see untilCancelled

	mu       sync.Mutex      // the client also works in the background
	ctx      context.Context // of the call that has the session
	conns    map[*conn]bool  // nil once they have been cut
	nameNode string
}

// with runs one call on a session.
func (p *pool) with(ctx context.Context, call func(*session) error) (err error) {
	c, answered := p.take(), false
	c.setContext(ctx)
	stop := context.AfterFunc(ctx, c.cut)
	defer func() {
		wasCut := !stop()
		p.noteOutcome(c, answered)
		if answered && !wasCut {
			p.keep(c)
		} else {
			go c.close()
		}
	}()
	if c.Client == nil {
		if err := c.untilCancelled(func() error { return p.connect(c) }); err != nil {
			return err
		}
	}
	err = explain(call(c))
	answered = err == nil || remote.IsFinal(err)
	return err
}

// untilCancelled runs work that may wait for a KDC, whose connections cannot be
// cut. If the call is cancelled first, the work goes on alone, and close waits for it.
func (c *session) untilCancelled(work func() error) error {
	done := make(chan error, 1)
	c.abandoned.Go(func() {
		var err error
		defer func() { done <- err }()
		defer format.Contain(&err)
		err = work()
	})
	select {
	case err := <-done:
		return err
	case <-c.callContext().Done():
		return c.callContext().Err()
	}
}

func (p *pool) take() *session {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) == 0 {
		return &session{conns: map[*conn]bool{}}
	}
	c := p.idle[len(p.idle)-1]
	p.idle = p.idle[:len(p.idle)-1]
	c.expiry.Stop()
	return c
}

// noteOutcome tells the next session which NameNode to start at.
func (p *pool) noteOutcome(c *session, answered bool) {
	nameNode := c.lastNameNode()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.last, p.failed = nameNode, !answered
	if p.failed { // the idle sessions would each waste an attempt
		for _, other := range p.idle {
			go other.close()
		}
		p.idle = nil
	}
}

func (p *pool) keep(c *session) {
	c.setContext(context.Background())
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) == maxIdle {
		go c.close()
		return
	}
	p.idle = append(p.idle, c)
	c.expiry = time.AfterFunc(idleLife, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if i := slices.Index(p.idle, c); i >= 0 {
			p.idle = slices.Delete(p.idle, i, i+1)
			go c.close()
		}
	})
}

func (p *pool) connect(c *session) error {
	conf, err := loadConf()
	if err != nil {
		return misconfigured(err)
	}
	opts := hdfs.ClientOptionsFromConf(conf)
	opts.Addresses, err = nameNodes(conf, p.authority)
	if err != nil {
		return misconfigured(err)
	}
	if err := authenticate(&opts, p.opts); err != nil {
		return err
	}
	c.login, c.umask = opts.KerberosClient, umask(conf)
	c.keyProvider = cmp.Or(conf["hadoop.security.key.provider.path"], conf["dfs.encryption.key.provider.uri"])
	opts.Addresses = p.inTurn(opts.Addresses)
	opts.NamenodeDialFunc = func(_ context.Context, _, address string) (net.Conn, error) {
		c.mu.Lock()
		if c.ctx.Err() == nil { // after that the client only runs through the rest in vain
			c.nameNode = address
		}
		c.mu.Unlock()
		return c.dial(address, p.opts.Silence, 0) // no limit on silence: there is no other active NameNode to try
	}
	opts.DatanodeDialFunc = func(_ context.Context, _, address string) (net.Conn, error) {
		return c.dial(address, p.opts.Silence, p.opts.Silence)
	}
	c.Client, err = hdfs.NewClient(opts)
	if err != nil {
		return err
	}
	httpClientOf(c.Client).Transport = &http.Transport{
		Proxy: http.ProxyFromEnvironment,
		DialContext: func(_ context.Context, _, address string) (net.Conn, error) {
			return c.dial(address, p.opts.Silence, 0) // so that cut ends a request to a KMS too
		},
	}
	return nil
}

// inTurn starts at the NameNode that last answered, or after the one that did
// not. The client moves on from one that refuses, but would wait for ever on one that hangs.
func (p *pool) inTurn(addresses []string) []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	i := slices.Index(addresses, p.last)
	if p.failed || i < 0 {
		i++
	}
	return slices.Concat(addresses[i:], addresses[:i])
}

func (c *session) setContext(ctx context.Context) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.ctx = ctx
}

func (c *session) lastNameNode() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.nameNode
}

func (c *session) callContext() context.Context {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.ctx
}

func (c *session) dial(address string, toConnect, silence time.Duration) (net.Conn, error) {
	raw, err := (&net.Dialer{Timeout: toConnect}).DialContext(c.callContext(), "tcp", address)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.conns == nil {
		raw.Close()
		return nil, net.ErrClosed
	}
	made := &conn{Conn: raw, session: c, silence: silence}
	c.conns[made] = true
	return made, nil
}

// cut makes whatever the client is waiting for fail.
func (c *session) cut() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for open := range c.conns {
		open.Conn.Close()
	}
	c.conns = nil
}

func (c *session) close() {
	c.cut()
	c.abandoned.Wait()
	if c.Client != nil {
		c.Close()
	}
	if c.login != nil {
		c.login.Destroy()
	}
}

// A conn makes up for three faults of the client's: it waits for a silent DataNode
// for ever, leaves a failed connection open, and takes a cut one for the end of a block.
type conn struct {
	net.Conn
	session *session
	silence time.Duration // none if zero
}

var errCut = errors.New("the connection was cut")

func (c *conn) Read(p []byte) (int, error) {
	if c.silence > 0 {
		_ = c.SetReadDeadline(time.Now().Add(c.silence)) // fails only if Read will too
	}
	n, err := c.Conn.Read(p)
	if err != nil {
		c.Close()
	} else if n >= bulk {
		remote.Alive(c.session.callContext())
	}
	if errors.Is(err, io.EOF) {
		err = errCut
	}
	return n, err
}

// bulk is the least read that counts as progress. The replies to the client's lease renewals are smaller.
const bulk = 512

func (c *conn) Close() error {
	c.session.mu.Lock()
	defer c.session.mu.Unlock()
	delete(c.session.conns, c)
	return c.Conn.Close()
}
