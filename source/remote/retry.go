package remote

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"hcfs/format"
)

const (
	firstPause = 25 * time.Millisecond
	longPause  = 2 * time.Second
)

// ErrUnavailable says that a store went on failing for as long as Options.Timeout allows.
var ErrUnavailable = errors.New("the store is unavailable")

type final struct{ error }

func (f final) Unwrap() error { return f.error }

// Final marks an answer that asking again would not change.
func Final(err error) error { return final{err} }

// IsFinal reports whether Final has marked err.
func IsFinal(err error) bool {
	_, ok := errors.AsType[final](err)
	return ok
}

// NoAnswer is for a Store that depends on other servers. It says which of them a cancelled call was waiting for.
type NoAnswer struct{ From string }

func (n NoAnswer) Error() string { return "no answer from " + n.From }

// A watchdog cancels an attempt that has gone silent. It travels in the attempt's context.
type watchdog struct {
	timer      *time.Timer
	silence    time.Duration
	progressed bool // the attempt got something that the next need not ask for again
}

type watchdogKey struct{}

// Alive tells the caller of a Store that a long call is still getting answers.
func Alive(ctx context.Context) {
	if w, ok := ctx.Value(watchdogKey{}).(*watchdog); ok {
		w.timer.Reset(w.silence)
	}
}

func progressed(ctx context.Context) {
	Alive(ctx)
	ctx.Value(watchdogKey{}).(*watchdog).progressed = true
}

// Retry repeats a call until it is answered, or has made no progress for the
// time-out. For as long again after that, calls get one attempt each: opening
// a view takes several, and their waits should not add up.
//
// Only a Final error can be unwrapped. A cut connection wraps io.EOF, and a missing
// credentials file fs.ErrNotExist, which callers would take to be about their own file.
func (r *FS) Retry(ctx context.Context, call func(context.Context) error) error {
	deadline, pause := time.Now().Add(r.opts.Timeout), firstPause
	for {
		progressed, err := attempt(ctx, r.opts.Timeout/2, call)
		if err == nil || IsFinal(err) {
			r.gaveUp.Store(nil)
			return err
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		now := time.Now()
		if progressed {
			r.gaveUp.Store(nil)
			deadline, pause = now.Add(r.opts.Timeout), firstPause
		}
		if r.givesUp(now, deadline) {
			return fmt.Errorf("%w: %s", ErrUnavailable, err.Error())
		}
		select {
		case <-time.After(min(pause/2+rand.N(pause), deadline.Sub(now))):
			pause = min(2*pause, longPause)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// givesUp reports whether a call that has just failed has had its last attempt.
func (r *FS) givesUp(now, deadline time.Time) bool {
	last := r.gaveUp.Load()
	if last != nil && now.Sub(*last) < r.opts.Timeout {
		return true
	}
	if now.After(deadline) {
		r.gaveUp.Store(&now)
		return true
	}
	return false
}

// attempt makes one call, and cancels it after a silence.
func attempt(ctx context.Context, silence time.Duration, call func(context.Context) error) (progressed bool, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	w := &watchdog{timer: time.AfterFunc(silence, cancel), silence: silence}
	defer w.timer.Stop()
	err = func() (err error) {
		defer format.Contain(&err) // a fetch has its own goroutine, where a panic would end the process
		return call(context.WithValue(ctx, watchdogKey{}, w))
	}()
	if _, isBug := errors.AsType[*format.Bug](err); isBug {
		return w.progressed, Final(err)
	}
	if err == nil || ctx.Err() == nil {
		return w.progressed, err
	}
	if named, ok := errors.AsType[NoAnswer](err); ok {
		return w.progressed, fmt.Errorf("%w for %v", named, silence)
	}
	return w.progressed, fmt.Errorf("no answer for %v", silence)
}
