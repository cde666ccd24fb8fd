package cluster

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"hcfs/integration/rig"
)

// A proxy stands between hcfs and the S3 server, to count and to spoil.
type proxy struct {
	requests, bytes atomic.Int64
	spoil           atomic.Pointer[spoiler]
}

// A spoiler sees each reply, with its number.
type spoiler func(n int64, reply *http.Response)

func (p *proxy) spoilWith(s spoiler) { p.spoil.Store(&s) }

// behindProxy returns an hcfs that reaches S3 through a new proxy.
func behindProxy(t *testing.T) (*rig.Hcfs, *proxy) {
	server, err := url.Parse(setting(t, "S3_ENDPOINT"))
	rig.Must(t, err)
	p := new(proxy)
	p.spoilWith(func(int64, *http.Response) {})
	forward := httputil.NewSingleHostReverseProxy(server)
	forward.ErrorLog, forward.FlushInterval = log.New(io.Discard, "", 0), -1
	forward.ModifyResponse = func(reply *http.Response) error {
		if reply.Request.Method == http.MethodGet {
			p.bytes.Add(max(reply.ContentLength, 0))
		}
		(*p.spoil.Load())(p.requests.Add(1), reply)
		return nil
	}
	front := httptest.NewServer(forward)
	t.Cleanup(front.Close)
	h := rig.Released(t)
	h.Env = []string{"AWS_ENDPOINT_URL=" + front.URL}
	return h, p
}

type body struct {
	io.Reader
	io.Closer
}

// cut ends a reply's body half way, and its connection with it.
func cut(reply *http.Response) {
	reply.Body = body{io.LimitReader(reply.Body, reply.ContentLength/2), reply.Body}
}

func unavailable(reply *http.Response) { replace(reply, http.StatusServiceUnavailable, "") }

func replace(reply *http.Response, status int, text string) {
	reply.Body.Close()
	reply.StatusCode, reply.Header = status, http.Header{}
	reply.Body, reply.ContentLength = io.NopCloser(strings.NewReader(text)), int64(len(text))
}
