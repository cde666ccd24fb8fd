package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"testing"
	"time"

	"hcfs/format"
	"hcfs/source"
)

func TestTemporaryFailuresAreHidden(t *testing.T) {
	inWorld(t, 8*mib, func(w *world) {
		w.failWith(func(ctx context.Context, request int) error {
			switch request % 3 {
			case 1:
				return errors.New("503")
			case 2:
				<-ctx.Done()
				return ctx.Err()
			}
			return nil
		})
		w.read(mib, 100)
		if _, err := w.fs.Stat(w.Context(), "/d/f"); err != nil {
			w.Error(err)
		}
	})
}

func TestAPanicIsOurBugAndIsNotRemembered(t *testing.T) {
	inWorld(t, 8*mib, func(w *world) {
		w.failWith(func(context.Context, int) error { panic("a short packet") })
		_, err := w.file.ReadAt(w.Context(), make([]byte, 100), mib)
		bug, ok := errors.AsType[*format.Bug](err)
		if !ok || !strings.Contains(bug.Stack, "retry_test.go") || errors.Is(err, ErrUnavailable) {
			w.Errorf("got %v", err)
		}
		w.failWith(nil)
		w.read(mib, 100)
	})
}

func TestACutReadGoesOnFromTheCut(t *testing.T) {
	inWorld(t, 8*mib, func(w *world) {
		w.cutAt, w.latency = 100_000, timeout/3 // far more than the time-out in all
		w.read(mib, streamFetch)
		if _, bytes := w.cost(); bytes != streamFetch {
			w.Errorf("fetched %d bytes for %d", bytes, streamFetch)
		}
	})
}

func TestAnOutageEndsInTimeAndIsForgotten(t *testing.T) {
	for name, fault := range map[string]func(context.Context, int) error{
		"cut":     func(context.Context, int) error { return fmt.Errorf("Get: %w", io.EOF) },
		"no file": func(context.Context, int) error { return fmt.Errorf("a token file: %w", fs.ErrNotExist) },
		"silent":  func(ctx context.Context, _ int) error { <-ctx.Done(); return ctx.Err() },
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, 8*mib, func(w *world) {
				w.failWith(fault)
				began := time.Now()
				err := w.tryRead(w.file, mib, 100)
				if took := time.Since(began); took < timeout || took > timeout*3/2+time.Second {
					w.Errorf("gave up after %v", took)
				}
				began = time.Now()
				_, again := w.fs.Stat(w.Context(), "/d/f")
				if took := time.Since(began); took > timeout/2+time.Second {
					w.Errorf("the next call gave up after %v", took)
				}
				for _, err := range []error{err, again} {
					mistaken := errors.Is(err, io.EOF) || errors.Is(err, fs.ErrNotExist) || errors.Is(err, context.Canceled)
					if !errors.Is(err, ErrUnavailable) || mistaken || !strings.Contains(err.Error(), "mem:///d/f") {
						w.Errorf("the error is %#v", err)
					}
				}
				w.failWith(nil)
				w.read(mib, 100)
			})
		})
	}
}

func TestAFinalAnswerIsNotAskedAgain(t *testing.T) {
	for answer, want := range map[error]error{fs.ErrPermission: fs.ErrPermission, fs.ErrNotExist: source.ErrStale} {
		inWorld(t, mib, func(w *world) {
			w.failWith(func(context.Context, int) error { return Final(answer) })
			if err := w.tryRead(w.file, 0, 1); !errors.Is(err, want) {
				w.Errorf("got %v, want %v", err, want)
			}
			w.wantRequests("a refusal", 1)
		})
	}
}

func TestOneReaderGivingUpLeavesTheFetchToOthers(t *testing.T) {
	inWorld(t, 8*mib, func(w *world) {
		ctx, cancel := context.WithTimeout(w.Context(), latency/2)
		defer cancel()
		if n, err := w.file.ReadAt(ctx, make([]byte, 10), mib); n != 0 || !errors.Is(err, context.DeadlineExceeded) {
			w.Errorf("got %d, %v", n, err)
		}
		w.read(mib, 10)
		w.wantRequests("both reads", 1)
	})
}

func TestAListingAnswersForSidecars(t *testing.T) {
	inWorld(t, mib, func(w *world) {
		stat := func(name string, want error) {
			w.Helper()
			if _, err := w.fs.Stat(w.Context(), name); !errors.Is(err, want) {
				w.Errorf("Stat of %s: %v, want %v", name, err, want)
			}
		}
		if _, err := w.fs.List(w.Context(), "/d"); err != nil {
			w.Fatal(err)
		}
		stat("/d/f", nil)
		stat("/d/.f.crc", fs.ErrNotExist)
		stat("/d/f.index", fs.ErrNotExist)
		w.wantRequests("a listing and three names", 1)

		w.store("/d/f.index", nil)
		time.Sleep(believe)
		stat("/d/f.index", nil)
	})
}

func TestAStaleReadRefreshesStat(t *testing.T) {
	inWorld(t, mib, func(w *world) {
		if _, err := w.fs.List(w.Context(), "/d"); err != nil {
			w.Fatal(err)
		}
		next := w.store("/d/f", nil)
		if err := w.tryRead(w.file, 0, 1); !errors.Is(err, source.ErrStale) {
			w.Fatal(err)
		}
		if info, err := w.fs.Stat(w.Context(), "/d/f"); !info.SameBytes(next) {
			w.Errorf("Stat gave %+v, %v", info, err)
		}
	})
}
